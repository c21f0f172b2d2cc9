import { SHADOW_VERDICTS, type ShadowItem, type ShadowSummary } from './shadow-report.js'
import { type Colours, counted, paintVerdict, printable } from '../../render/terminal.js'

/** One line, and for a stop a second one that says what to do. */
export function verdictLine(item: ShadowItem, paint: Colours): string {
  const { final, kind, late, reasons, writes, next_step: next, explain } = item
  const verdict = paintVerdict(final === 'UNCERTAIN' ? 'INDETERMINATE' : final, paint, final.padEnd(9))
  const [first] = writes
  const statuses = writes.map(({ status }) => status ?? 'no answer').join(', ')
  const request = printable(`${first?.method} ${first?.path} (${statuses})`)
  const more = reasons.length > 1 ? ` (+${reasons.length - 1} more)` : ''
  const reason =
    reasons[0] === undefined ? '' : `  ${late ? 'at the recheck: ' : ''}${printable(reasons[0])}${more}`
  const advice =
    next === undefined ? '' : `           Next: ${next}${explain ? ` See: ${paint.bold(explain)}` : ''}\n`
  return `${verdict}  #${first?.seq} ${printable(kind)}  ${paint.dim(request)}${reason}\n${advice}`
}

export function provisionalLine(seq: number, name: string, paint: Colours): string {
  return `${paint.dim(`so far     #${seq} ${printable(name)}  holds, and awaits its recheck`)}\n`
}

export function summaryText({ checks, counts, overhead_ms: held }: ShadowSummary): string {
  if (checks === 0) return 'No write came through the proxy.\n'
  const verdicts = SHADOW_VERDICTS.map((verdict) => `${counts[verdict]} ${verdict.toLowerCase()}`)
  return `${counted(checks, 'check')}: ${verdicts.join(', ')}. Writes were held ${held?.p50} ms at the median.\n`
}
