import { type Content, html, render } from './html/markup.js'
import { PAGE_END, pageStart } from './html/page.js'
import { badge, bars, list, section, type Tone, table, tableRow, tiles } from './html/parts.js'
import { SHADOW_VERDICTS, type ShadowItem, type ShadowSummary, type ShadowVerdict } from './shadow-report.js'
import { noVerdicts, type ShadowTally } from './shadow-tally.js'
import { counted } from './terminal.js'

const TONES: Readonly<Record<ShadowVerdict, Tone>> = { CONFIRMED: 'good', REFUTED: 'bad', UNCERTAIN: 'warn' }
const MIN_SLOTS = 20

/** `report.html` up to the rows of its last table. `shadowHtmlRow` gives each, and `SHADOW_HTML_END` follows. */
export function shadowHtmlStart(summary: ShadowSummary, tally: ShadowTally): string {
  const { counts, overhead_ms: held, errors } = summary
  const state = summary.finished ? '' : ' The run had not ended when this was written.'
  const subtitle = html`${counted(summary.writes_seen, 'write request')} to <code>${summary.upstream}</code> since
    ${summary.started.slice(0, 10)} ${clock(summary.started)} UTC.${state}`
  const body = [
    tiles([
      ...SHADOW_VERDICTS.map((verdict) => ({
        label: verdict.toLowerCase(),
        value: counts[verdict],
        tone: counts[verdict] > 0 ? TONES[verdict] : undefined,
      })),
      ...(counts.PENDING > 0 ? [{ label: 'pending', value: counts.PENDING }] : []),
      ...(held ? [{ label: 'median hold', value: `${held.p50} ms` }] : []),
    ]),
    errors.length > 0 && section('Errors', list(errors)),
    summary.checks > 0 && [overTime(tally), causes(tally), byRoute(tally), unchecked(summary)],
    html`<h2>Checks</h2><div class="card"><table>
      <tr><th class="number">#</th><th>Time (UTC)</th><th>Verdict</th><th>Request</th><th>Finding</th></tr>\n`,
  ]
  return pageStart({ title: 'Shadow report', subtitle }) + render(body)
}

export const SHADOW_HTML_END = `</table></div>${PAGE_END}`

export function shadowHtmlRow({ at, final, kind, late, reasons, records, writes }: ShadowItem): string {
  const requests = writes.map(
    ({ method, path, status, error }) =>
      html`<div class="soft"><code>${method} ${path}</code> ${status ?? ''} ${error ?? ''}</div>`,
  )
  const landed = records
    .filter(({ count }) => count > 0)
    .map(({ place, name, count }) => `${count} in ${place || name}`)
  const finding = reasons.length > 0 ? reasons.map((reason) => html`<div>${reason}</div>`) : landed.join(', ')
  const verdict = [badge(final, TONES[final]), late && html`<div class="soft">at the recheck</div>`]
  return tableRow([writes[0]?.seq, clock(at), verdict, [kind, requests], finding]).text
}

function clock(time: string | number): string {
  return new Date(time).toISOString().slice(11, 19)
}

function overTime({ slots, slotS, startedAt }: ShadowTally): Content {
  const timeAt = (slot: number): string => clock(startedAt + 1000 * slotS * slot)
  const all = Array.from({ length: Math.max(MIN_SLOTS, slots.length) }, (_, at) => {
    const slot = slots[at] ?? noVerdicts()
    return {
      title: `${timeAt(at)}: ${SHADOW_VERDICTS.map((verdict) => `${slot[verdict]} ${verdict.toLowerCase()}`).join(', ')}`,
      parts: SHADOW_VERDICTS.map((verdict) => ({ tone: TONES[verdict], count: slot[verdict] })),
    }
  })
  const tallest = Math.max(...slots.map((slot) => slot.CONFIRMED + slot.REFUTED + slot.UNCERTAIN))
  const legend = SHADOW_VERDICTS.map((verdict) => html`${badge(verdict, TONES[verdict])} &ensp;`)
  const note = `By the time of the write. A bar is ${slotS} s, and the tallest is ${counted(tallest, 'check')}.`
  return section('Verdicts over time', bars(all, [timeAt(0), legend, timeAt(all.length)]), note)
}

function causes(tally: ShadowTally): Content {
  const rows = [...tally.causes.values()]
    .sort((a, b) => a.verdict.localeCompare(b.verdict) || b.count - a.count)
    .map(({ count, verdict, kind, reason }) => [count, badge(verdict, TONES[verdict]), kind, reason])
  const note = 'Enforcement would have stopped these writes. Each is counted under its main cause.'
  return (
    rows.length > 0 && section('Causes of stops', table(['Checks', 'Verdict', 'Route', 'Cause'], rows), note)
  )
}

function byRoute({ byKind }: ShadowTally): Content {
  const rows = [...byKind].map(([kind, counts]) => [
    kind,
    ...SHADOW_VERDICTS.map((verdict) => counts[verdict]),
  ])
  return section('By route', table(['Route', 'Confirmed', 'Refuted', 'Uncertain'], rows))
}

function unchecked(summary: ShadowSummary): Content {
  const routes = new Map<string, string[]>()
  for (const [kind, texts] of Object.entries(summary.unchecked))
    for (const text of texts) routes.set(text, [...(routes.get(text) ?? []), kind])
  const rows = [...routes].map(([text, kinds]) => [text, kinds.join(', ')])
  const note = 'A fault here would not have been noticed.'
  return rows.length > 0 && section('What went unchecked', table(['Unchecked', 'Routes'], rows), note)
}
