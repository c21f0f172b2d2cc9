import { SHADOW_VERDICTS, type ShadowItem, type ShadowSummary } from './shadow-report.js'
import { type Colours, counted, paintVerdict, printable } from '../../render/terminal.js'

export function verdictLine({ final, kind, late, reasons, writes }: ShadowItem, paint: Colours): string {
  const verdict = paintVerdict(final === 'UNCERTAIN' ? 'INDETERMINATE' : final, paint, final.padEnd(9))
  const [first] = writes
  const statuses = writes.map(({ status }) => status ?? 'no answer').join(', ')
  const request = printable(`${first?.method} ${first?.path} (${statuses})`)
  const more = reasons.length > 1 ? ` (+${reasons.length - 1} more)` : ''
  const reason =
    reasons[0] === undefined ? '' : `  ${late ? 'at the recheck: ' : ''}${printable(reasons[0])}${more}`
  return `${verdict}  #${first?.seq} ${printable(kind)}  ${paint.dim(request)}${reason}\n`
}

export function provisionalLine(seq: number, name: string, paint: Colours): string {
  return `${paint.dim(`so far     #${seq} ${printable(name)}  holds, and awaits its recheck`)}\n`
}

export function summaryText({ checks, counts, overhead_ms: held }: ShadowSummary): string {
  if (checks === 0) return 'No write came through the proxy.\n'
  const verdicts = SHADOW_VERDICTS.map((verdict) => `${counts[verdict]} ${verdict.toLowerCase()}`)
  return `${counted(checks, 'check')}: ${verdicts.join(', ')}. Writes were held ${held?.p50} ms at the median.\n`
}
