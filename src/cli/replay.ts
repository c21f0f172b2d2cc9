import { type Command, Option } from 'commander'
import type { Replay, ReplayOptions } from '../replay/replay-bundle.js'
import { resultText } from '../monitor/result-text.js'
import { type Colours, printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { JSON_HELP, nonEmpty, positiveSeconds, repeated } from './flags.js'
import { reportVerdict } from './output.js'
import { withProgress } from './progress.js'

export interface ReplayFlags extends Pick<ReplayOptions, 'actor' | 'by' | 'baseUrl' | 'timeoutS'> {
  readonly verify: string
  readonly param?: readonly string[]
  readonly json?: boolean
}

interface Flags extends ReplayFlags {
  readonly params?: string
  readonly out?: string
}

export function declare(command: Command): void {
  declareReplayFlags(command.argument('<bundle>', 'the folder that compile wrote'))
    .option('--params <file>', 'the new values; those not given stay as recorded', nonEmpty)
    .option('--out <dir>', 'write effect-receipt.json here', nonEmpty)
}

export function declareReplayFlags(command: Command): Command {
  return command
    .requiredOption('--verify <file>', 'the approved contract', nonEmpty)
    .option('--param <name=value>', 'one param; repeatable, and overrides the file', repeated)
    .option('--actor <id>', 'the id under which the write is made', nonEmpty)
    .addOption(
      new Option('--by <way>', 'how to replay (default: dom, if the bundle has selectors)').choices([
        'dom',
        'requests',
      ]),
    )
    .option('--base-url <url>', "the app's address, if it is not the recorded one", nonEmpty)
    .option('--timeout-s <seconds>', 'the limit for one request or step (default: 10)', positiveSeconds)
    .option('--json', JSON_HELP)
}

export async function run({ flags, operands, signal }: Invocation<Flags>): Promise<ExitCode> {
  const { loadContract } = await import('../files/load-contract.js')
  const { loadParams } = await import('../files/load-params.js')
  const { loadBundle } = await import('../replay/bundle-file.js')
  const { replayBundle } = await import('../replay/replay-bundle.js')
  const { requireWritable } = await import('../files/require-writable.js')
  const { setReceiptAside, writeReceipt } = await import('../monitor/receipt.js')
  if (flags.out) await setReceiptAside(flags.out)
  const contract = await loadContract(flags.verify)
  const bundle = await loadBundle(operands[0] ?? '')
  const params = await loadParams(flags.params, flags.param ?? [])
  if (flags.out) await requireWritable(flags.out)
  const replay = await withProgress('Replaying the save, and judging it', () =>
    replayBundle(bundle, { ...flags, contract, params, signal }),
  )
  const { result } = replay
  const halted = replay.halted ?? null
  const text = (paint: Colours): string =>
    haltText(replay) + resultText({ ...result, writeError: undefined }, paint)
  let file: string | undefined
  try {
    if (flags.out) file = await writeReceipt(flags.out, result)
  } finally {
    // The write has been made: its verdict must not be lost with the receipt.
    const replayer = { reported_done: replay.reportedDone, halted, sent: replay.sent, by: replay.by }
    reportVerdict(flags.json, result, replayer, file, text)
  }
  if (result.verdict === 'REFUTED') return EXIT.refuted
  return result.verdict === 'CONFIRMED' && halted === null ? EXIT.ok : EXIT.indeterminate
}

function haltText({ halted, sent, result }: Replay): string {
  if (halted === undefined) return ''
  const landed = result.effects.every(({ verdict }) => verdict === 'CONFIRMED')
  const sequel = landed ? 'The record is there: do not send it again.' : 'It was not sent again.'
  return `HALTED  The replayer stopped: ${printable(halted)}.\n  ${sent ? sequel : 'The save was not sent.'}\n\n`
}
