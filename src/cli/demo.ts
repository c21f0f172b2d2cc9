import type { Command } from 'commander'
import { CLINIC_CONTRACT } from '../prove/fixtures/clinic-contract.js'
import { type DemoSave, demoIntro, demoSaveText, demoSummary } from '../prove/fixtures/demo-text.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { paint, print, printJson } from './output.js'

export function declare(command: Command): void {
  command.option('--json', 'print one JSON object on stdout')
}

export async function run({ flags, signal }: Invocation<{ readonly json?: boolean }>): Promise<ExitCode> {
  const { runDemo } = await import('../prove/fixtures/demo.js')
  const show = flags.json ? (): void => undefined : print
  const saves: DemoSave[] = []
  show(demoIntro(CLINIC_CONTRACT, paint))
  for await (const save of runDemo(signal)) {
    saves.push(save)
    show(demoSaveText(save, paint))
  }
  show(demoSummary(saves))
  if (flags.json) {
    printJson({
      saves: saves.map(({ result: { verdict, reasons }, ...save }) => ({ ...save, verdict, reasons })),
    })
  }
  return saves.every(({ expected, result }) => result.verdict === expected) ? EXIT.ok : EXIT.refuted
}
