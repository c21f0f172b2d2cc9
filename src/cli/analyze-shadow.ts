import type { Command } from 'commander'
import type { AnalyzeOptions } from '../analyze/analyze.js'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty } from './flags.js'
import { paint, print, printJson } from './output.js'
import { withProgress } from './progress.js'

interface Flags extends AnalyzeOptions {
  readonly html?: string
  readonly json?: boolean
  readonly gate?: boolean
}

export function declare(command: Command): void {
  command
    .argument('[LOG]', "a review log, or the output folder of shadow (default: pi's review log)", nonEmpty)
    .option('--after <time>', 'only requests enrolled at or after this ISO time')
    .option('--before <time>', 'only requests enrolled at or before this ISO time')
    .option('--audit <file>', "take the enrollments from the judge's audit log", nonEmpty)
    .option('--html <file>', 'also write the report as one self-contained page', nonEmpty)
    .option('--show-commands', 'name the command of each false allow; commands may hold secrets')
    .option('--json', 'print one JSON object on stdout, and warnings on stderr')
    .option('--gate', 'exit 1 unless the promotion floor is met')
}

export async function run({ flags, operands, signal }: Invocation<Flags>): Promise<ExitCode> {
  const { requireReplaceable } = await import('../files/require-writable.js')
  if (flags.html) await requireReplaceable(flags.html, '--html')
  const { analyzeShadow } = await import('../analyze/analyze.js')
  const { analysisText, floorText } = await import('../analyze/analysis-text.js')
  const analysis = await withProgress('Reading the log', (say) =>
    analyzeShadow({
      ...flags,
      log: operands[0],
      signal,
      onProgress: (rows) => say(`Reading the log: ${rows.toLocaleString('en')} rows`),
    }),
  )
  if (flags.html) {
    const { analysisHtml } = await import('../analyze/analysis-html.js')
    const { PRIVATE } = await import('../files/write-atomic.js')
    const { writeKeeping } = await import('../files/keep-earlier.js')
    await writeKeeping(flags.html, analysisHtml(analysis), flags.showCommands ? PRIVATE : undefined)
  }
  if (flags.json) printJson(analysis)
  else print(analysisText(analysis, paint))
  for (const { message } of analysis.warnings) process.stderr.write(`warning: ${printable(message)}\n`)
  if (flags.gate && flags.json) process.stderr.write(floorText(analysis))
  return flags.gate && !analysis.floor.met ? EXIT.refuted : EXIT.ok
}
