import { counted } from '../terminal.js'
import { type Content, html, type Markup } from './markup.js'
import { badge, section, type Tone, table } from './parts.js'

export interface Series {
  readonly label: string
  readonly tone: Tone
}

export interface VerdictTimeline {
  /** Epoch milliseconds. */
  readonly startedAt: number
  readonly slotS: number
  /** For each bucket, a count for each series. */
  readonly slots: readonly (readonly number[])[]
}

const MIN_BARS = 20
const SHOWN_ROWS = 8
const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['min', 60],
] as const

/** Stacked bars, with the first series at the bottom. `noun` is what a count is of. */
export function verdictsOverTime(
  series: readonly Series[],
  { startedAt, slotS, slots }: VerdictTimeline,
  noun: string,
): Markup {
  const heading = 'Verdicts over time'
  const tallest = Math.max(0, ...slots.map((bucket) => bucket.reduce((sum, count) => sum + count, 0)))
  if (tallest === 0) return section(heading, html`<p>There is no ${noun} to show.</p>`)
  const timeAt = (bucket: number): string => dayAndTime(startedAt + 1000 * slotS * bucket).join(' ')
  const bars = Array.from({ length: Math.max(MIN_BARS, slots.length) }, (_, at) => {
    const parts = series.map((one, index) => ({ ...one, count: slots[at]?.[index] ?? 0 }))
    const stack = parts.map(
      ({ tone, count }) =>
        count > 0 && html`<i class="${tone}" style="height:${((100 * count) / tallest).toFixed(1)}%"></i>`,
    )
    const figures = parts.map(({ label, count }) => `${count} ${label.toLowerCase()}`)
    return html`<div title="${timeAt(at)}: ${figures.join(', ')}">${stack}</div>`
  })
  const chart = html`<p class="legend">${series.map(({ label, tone }) => badge(label, tone))}</p>
    <div class="bars">${bars}</div>
    <p class="axis"><span>${timeAt(0)}</span><span>${timeAt(bars.length)}</span></p>`
  const note = `Times are UTC. A bar is ${spanText(slotS)}, and the tallest is ${counted(tallest, noun)}.`
  return section(heading, chart, note)
}

export interface Listing {
  readonly note: string
  readonly headings: readonly string[]
  /** What matters most comes first. */
  readonly rows: readonly (readonly Content[])[]
  /** What to say where there is no row. */
  readonly none: string
}

export function causesOfStops(listing: Listing): Markup {
  return shortList('Causes of stops', listing)
}

export function whatWentUnchecked(listing: Listing): Markup {
  return shortList('What went unchecked', listing)
}

/** The rest is folded away, so that a long list does not push the next part off the screen. */
function shortList(heading: string, { note, headings, rows, none }: Listing): Markup {
  if (rows.length === 0) return section(heading, html`<p>${none}</p>`)
  const [shown, rest] = [rows.slice(0, SHOWN_ROWS), rows.slice(SHOWN_ROWS)]
  const folded =
    rest.length > 0 &&
    html`<details><summary>${rest.length} more</summary>${table(headings, rest, 'prose')}</details>`
  return section(heading, [table(headings, shown, 'prose'), folded], note)
}

/** In UTC, to the second. */
export function dayAndTime(time: string | number): [day: string, time: string] {
  const iso = new Date(time).toISOString()
  return [iso.slice(0, 10), iso.slice(11, 19)]
}

function spanText(seconds: number): string {
  const [unit, size] = UNITS.find(([, length]) => seconds >= length) ?? ['s', 1]
  const count = Number((seconds / size).toFixed(1))
  return `${count * size === seconds ? '' : 'about '}${count} ${unit}`
}
