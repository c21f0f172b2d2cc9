import type { Command } from 'commander'
import { counted, paintVerdict } from '../render/terminal.js'
import { EXIT, type ExitCode, exitOf, type Invocation } from './command.js'
import { JSON_HELP, nonEmpty } from './flags.js'
import { report } from './output.js'

export function declare(command: Command): void {
  command
    .argument('<file>', 'receipts.dsse.jsonl, from guard or verify-run')
    .requiredOption('--key <file>', "the signer's public key", nonEmpty)
    .option('--require-confirmed', 'if they are genuine, exit as the run that signed them did')
    .option('--json', JSON_HELP)
}

export async function run({
  flags,
  operands: [file = ''],
}: Invocation<{ key: string; requireConfirmed?: boolean; json?: boolean }>): Promise<ExitCode> {
  const { readText } = await import('../files/read-text.js')
  const { loadKey } = await import('../signing/keys.js')
  const { checkChain } = await import('../signing/receipt-chain.js')
  const check = checkChain(await readText(file, 'receipt', 'captured'), await loadKey(flags.key, 'public'))
  report(flags.json, check, (paint) =>
    check.valid
      ? `Genuine and whole: ${counted(check.receipts.length, 'receipt')}. The signed verdict is ${paintVerdict(check.verdict, paint)}.\n`
      : `${paint.red('Not valid')}: ${check.problem}.\n`,
  )
  if (!check.valid) return EXIT.refuted
  return flags.requireConfirmed ? exitOf(check.verdict) : EXIT.ok
}
