import { causesOfStops, dayAndTime, verdictsOverTime, whatWentUnchecked } from '../../render/html/glance.js'
import { type Content, html, render } from '../../render/html/markup.js'
import { PAGE_END, pageStart } from '../../render/html/page.js'
import { badge, list, section, type Tone, table, tableRow, tiles } from '../../render/html/parts.js'
import { SHADOW_VERDICTS, type ShadowItem, type ShadowSummary, type ShadowVerdict } from './shadow-report.js'
import type { ShadowTally } from './shadow-tally.js'
import { counted } from '../../render/terminal.js'

const TONES: Readonly<Record<ShadowVerdict, Tone>> = { CONFIRMED: 'good', REFUTED: 'bad', UNCERTAIN: 'warn' }
const NO_CHECK =
  'No write has been checked. Send the app its writes through the proxy, and they are listed here.'
const CHECKS_START = html`<section><h2>Checks</h2>
  <p><label><input type="checkbox" id="stops"> Show only the stops</label></p>
  <div class="card"><table class="prose checks"><thead>
  <tr><th class="number">#</th><th>Time (UTC)</th><th>Verdict</th><th>Request</th><th>Finding</th></tr></thead>\n`

/** `report.html` up to the rows of its last table. `shadowHtmlRow` gives each, and `SHADOW_HTML_END` follows. */
export function shadowHtmlStart(summary: ShadowSummary, tally: ShadowTally): string {
  const { counts, overhead_ms: held, errors } = summary
  const state = summary.finished ? '' : ' The run had not ended when this was written.'
  const subtitle = html`${counted(summary.writes_seen, 'write request')} to <code>${summary.upstream}</code> since
    ${dayAndTime(summary.started).join(' ')} UTC.${state}`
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
    summary.checks > 0
      ? [overTime(tally), causes(tally), unchecked(summary, tally), byRoute(tally), CHECKS_START]
      : html`<section><h2>Checks</h2><div class="card"><p>${NO_CHECK}</p><table>`,
  ]
  return pageStart({ title: 'Shadow report', subtitle }) + render(body)
}

export const SHADOW_HTML_END = `</table></div></section>${PAGE_END}`

export function shadowHtmlRow(item: ShadowItem): string {
  const { at, final, kind, late, reasons, records, writes, explain } = item
  const requests = writes.map(
    ({ method, path, status, error }) =>
      html`<div class="soft"><code>${method} ${path}</code> ${status ?? ''} ${error ?? ''}</div>`,
  )
  const landed = records
    .filter(({ count }) => count > 0)
    .map(({ place, name, count }) => `${count} in ${place || name}`)
  const finding = reasons.length > 0 ? reasons.map((reason) => html`<div>${reason}</div>`) : landed.join(', ')
  const verdict = [badge(final, TONES[final]), late && html`<div class="soft">at the recheck</div>`]
  const when = dayAndTime(at).map((part) => html`<time>${part}</time> `)
  return tableRow([
    writes[0]?.seq,
    when,
    verdict,
    [kind, requests],
    [finding, explain && html`<div class="soft"><code>${explain}</code></div>`],
  ]).text
}

function overTime({ slots, slotS, startedAt }: ShadowTally): Content {
  const series = SHADOW_VERDICTS.map((label) => ({ label, tone: TONES[label] }))
  const counts = slots.map((slot) => SHADOW_VERDICTS.map((verdict) => slot[verdict]))
  return verdictsOverTime(series, { startedAt, slotS, slots: counts }, 'check')
}

function causes(tally: ShadowTally): Content {
  return causesOfStops({
    note: 'Enforcement would have stopped these writes. Each is counted under its main cause.',
    headings: ['Checks', 'Verdict', 'Route', 'Cause'],
    rows: [...tally.causes.values()]
      .sort((a, b) => b.count - a.count || a.verdict.localeCompare(b.verdict))
      .map(({ count, verdict, kind, reason, next }) => [
        count,
        badge(verdict, TONES[verdict]),
        kind,
        [reason, next && html`<div class="soft">Next: ${next}</div>`],
      ]),
    none: 'Enforcement would have stopped no write.',
  })
}

function byRoute({ byKind }: ShadowTally): Content {
  const rows = [...byKind].map(([kind, counts]) => [
    kind,
    ...SHADOW_VERDICTS.map((verdict) => counts[verdict]),
  ])
  return section('By route', table(['Route', 'Confirmed', 'Refuted', 'Uncertain'], rows))
}

function unchecked(summary: ShadowSummary, { byKind }: ShadowTally): Content {
  const routes = new Map<string, string[]>()
  const unrouted = byKind.get('unrouted')?.UNCERTAIN
  if (unrouted) routes.set(`all of ${counted(unrouted, 'write')} that no contract judged`, ['unrouted'])
  for (const [kind, texts] of Object.entries(summary.unchecked))
    for (const text of texts) routes.set(text, [...(routes.get(text) ?? []), kind])
  return whatWentUnchecked({
    note: 'A fault here would not have been noticed.',
    headings: ['Routes', 'Unchecked'],
    rows: [...routes].map(([text, kinds]) => [kinds.join(', '), text]),
    none: 'The contracts that judged a write name nothing as left out.',
  })
}
