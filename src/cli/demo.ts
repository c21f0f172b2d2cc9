import type { Command } from 'commander'
import { CLINIC_CONTRACT } from '../prove/fixtures/clinic-contract.js'
import {
  DEMO_PAGE_INTRO,
  type DemoSave,
  demoIntro,
  demoSaveText,
  demoSummary,
} from '../prove/fixtures/demo-text.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { usageError } from './flags.js'
import { paint, print, printJson } from './output.js'
import { declarePageFlags, type PageFlags, servePage } from './page.js'
import { withProgress } from './progress.js'

export function declare(command: Command): void {
  command.option('--json', 'print one JSON object on stdout')
  declarePageFlags(command, '--page', 'teach and shadow the app, and show its checks and stops on the page')
}

export async function run(
  invocation: Invocation<PageFlags & { readonly json?: boolean }>,
): Promise<ExitCode> {
  const { flags, signal } = invocation
  if (flags.page && flags.json)
    throw usageError('--page and --json cannot be used together', 'Keep one of them.')
  if (flags.page) return showPage(invocation)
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

async function showPage(invocation: Invocation<PageFlags>): Promise<ExitCode> {
  const { demoProject } = await import('../web/demo.js')
  const demo = await withProgress('Starting', (say) => demoProject(say, invocation.signal))
  print(DEMO_PAGE_INTRO)
  await servePage(invocation, demo.sources).finally(() => demo.close())
  return EXIT.ok
}
