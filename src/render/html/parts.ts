import { type Content, html, type Markup } from './markup.js'

export type Tone = 'good' | 'bad' | 'warn' | 'plain'

export interface Tile {
  readonly label: string
  readonly value: string | number
  readonly tone?: Tone
}

/** A row of headline figures. */
export function tiles(all: readonly Tile[]): Markup {
  const each = all.map(
    ({ label, value, tone }) =>
      html`<div class="tile ${tone}"><b>${value}</b><span class="soft">${label}</span></div>`,
  )
  return html`<div class="tiles">${each}</div>\n`
}

export function badge(text: string, tone: Tone): Markup {
  return html`<span class="badge ${tone}">${text}</span>`
}

export function section(heading: string, body: Content, note?: Content): Markup {
  const lead = note !== undefined && html`<p class="soft">${note}</p>`
  return html`<section><h2>${heading}</h2>${lead}<div class="card">${body}</div></section>\n`
}

export function list(items: readonly Content[]): Markup {
  return html`<ul>${items.map((item) => html`<li>${item}</li>`)}</ul>`
}

/**
 * A column whose first cell is a number is set to the right. In a table of `prose` the last column holds
 * sentences, which a narrow screen shows under the rest of their row.
 */
export function table(
  headings: readonly string[],
  rows: readonly (readonly Content[])[],
  kind: 'figures' | 'prose' = 'figures',
): Markup {
  const head = headings.map((heading, at) => html`<th${alignment(rows[0]?.[at])}>${heading}</th>`)
  return html`<table class="${kind}"><thead><tr>${head}</tr></thead>\n${rows.map(tableRow)}</table>`
}

export function tableRow(cells: readonly Content[]): Markup {
  return html`<tr>${cells.map((cell) => html`<td${alignment(cell)}>${cell}</td>`)}</tr>\n`
}

function alignment(cell: Content): Content {
  return typeof cell === 'number' && html` class="number"`
}
