import { COLOURS } from '../render/html/style.js'

function glyph(path: string): string {
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="${path}" fill="none" stroke="#000" stroke-width="1.9" stroke-linecap="round" stroke-linejoin="round"/></svg>`
  return `url("data:image/svg+xml,${encodeURIComponent(svg)}")`
}

export const STYLE = `${COLOURS}
:root { --info: #2456c7; --warn: #855700; --bad: #b72525; --good: #136c41; --mono: ui-monospace, Menlo, Consolas, monospace }
@media (prefers-color-scheme: dark) { :root { --info: #8db1ff; --warn: #e9b94f; --bad: #ff9490; --good: #5ccb92 } }
.good { --tone: var(--good); --glyph: ${glyph('M4.6 8.3l2.4 2.4 4.4-5')} }
.bad { --tone: var(--bad); --glyph: ${glyph('M5.3 5.3l5.4 5.4m0-5.4l-5.4 5.4')} }
.warn { --tone: var(--warn); --glyph: ${glyph('M6 6a2 2 0 1 1 3 1.7c-.7.4-1 .7-1 1.3m0 3v0')} }
.info { --tone: var(--info); --glyph: ${glyph('M4.5 8h7m-3-3l3 3-3 3')} }
.plain { --tone: var(--plain); --glyph: ${glyph('M5 8h6')} }
.good, .bad, .warn, .info, .plain { --tint: color-mix(in srgb, var(--tone) 9%, var(--card)) }

* { box-sizing: border-box; min-width: 0 }
body { margin: 0; height: 100dvh; display: flex; flex-direction: column; background: var(--page); color: var(--ink);
  font: 14.5px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.45rem; line-height: 1.3; letter-spacing: -.01em }
h2 { margin: 0; font-size: 1rem }
p { margin: .25rem 0 }
a { color: var(--info) }
code { font: .9em/1.5 var(--mono); unicode-bidi: isolate }
:focus-visible { outline: 2px solid var(--info); outline-offset: 2px }
h1:focus-visible { outline: 0 }
main:focus-visible, .item:focus-visible, summary:focus-visible, .top nav a:focus-visible { outline-offset: -2px }
.soft, .note, .facts { color: var(--soft) }
.note { display: block; font-size: .85rem }

.icon { flex: none; display: inline-block; width: 1rem; height: 1rem; border-radius: 50%; background: var(--tone);
  vertical-align: -.18em; forced-color-adjust: none }
.icon::before { content: ""; display: block; height: 100%; background: var(--card); mask: var(--glyph) }
.badge { flex: none; display: inline-flex; align-items: center; gap: .35rem; padding: .1rem .6rem .1rem .25rem; border-radius: 1rem;
  background: var(--tint); color: var(--tone); font-size: .8rem; font-weight: 600; white-space: nowrap }
.chip, .count { flex: none; padding: 0 .45rem; border: 1px solid var(--line); border-radius: 1rem; color: var(--soft);
  font-size: .78rem; font-variant-numeric: tabular-nums; white-space: nowrap }
.count.bad { border-color: var(--tone); background: var(--tone); color: var(--card); font-weight: 600 }
.card { background: var(--card); border: 1px solid var(--line); border-radius: 8px }
.button, input:not([type=radio]) { min-height: 2.25rem; padding: .35rem .7rem; border: 1px solid color-mix(in srgb, var(--soft) 70%, var(--card));
  border-radius: 6px; background: var(--card); color: inherit; font: inherit }
.button { flex: none; display: inline-block; max-width: 100%; padding-inline: 1rem; font-weight: 600; text-decoration: none; cursor: pointer }
.button:hover { border-color: var(--ink) }
.button.primary { border-color: var(--info); background: var(--info); color: var(--card) }
.button[aria-disabled] { cursor: progress }
.button.busy::after { content: "…" }
::placeholder { color: var(--soft) }
.field { display: flex; align-items: center; gap: .5rem; white-space: nowrap }
.field input { width: 11rem }

.top { display: flex; align-items: center; gap: 1.5rem; padding: 0 1rem; background: var(--card); border-bottom: 1px solid var(--line) }
.brand { font: 700 1.05rem var(--mono); letter-spacing: -.03em; white-space: nowrap }
.top nav { flex: 1; display: flex }
.top nav a { display: flex; align-items: center; gap: .4rem; padding: .8rem .8rem calc(.8rem - 2px); border-bottom: 2px solid transparent;
  color: var(--soft); font-weight: 550; text-decoration: none; white-space: nowrap }
.top nav a:hover, .top nav [aria-current] { color: var(--ink) }
.top nav a[aria-current] { border-color: var(--info) }
.mode { color: var(--soft); font-size: .85rem; white-space: nowrap }
.mode::before { content: ""; display: inline-block; width: .5rem; height: .5rem; margin-right: .45rem; border-radius: 50%; background: var(--tone) }
.banner, .notice p { display: flex; flex-wrap: wrap; align-items: center; gap: .5rem .75rem; margin: 0; padding: .55rem 1rem;
  background: var(--tint); border-bottom: 1px solid var(--line) }
.banner > p, .notice span { flex: 1 1 14rem }
.notice p { background: color-mix(in srgb, var(--info) 9%, var(--card)) }
.notice .button { min-height: 0; padding: .1rem .6rem; font-weight: 400 }
header > .callout { margin: 0; border-width: 0 0 1px; border-radius: 0 }
form > .callout, .bar > .callout { flex: 100%; margin: .25rem 0 }

.panes { flex: 1; min-height: 0; display: grid; grid-template: minmax(0, 1fr) / clamp(19rem, 29vw, 26rem) minmax(0, 1fr) }
.panes.lone { grid-template-columns: minmax(0, 1fr) }
.list { overflow-y: auto; background: var(--card); border-right: 1px solid var(--line) }
.caption { padding: .8rem 1rem .5rem; color: var(--soft); font-size: .75rem; font-weight: 600; letter-spacing: .04em; text-transform: uppercase }
.filter { display: block; width: calc(100% - 2rem); margin: 0 1rem .75rem }
.items { margin: 0; padding: 0; list-style: none }
.item { display: block; padding: .6rem 1rem; border-top: 1px solid var(--line); color: inherit; text-decoration: none }
.item:hover, .item.open, .nested { background: var(--page) }
.item[aria-current] { background: color-mix(in srgb, var(--info) 10%, var(--card)); box-shadow: inset 3px 0 var(--info) }
.line { display: flex; align-items: center; gap: .5rem }
.line b, .line code { flex: 1; overflow: hidden; font-weight: 600; text-overflow: ellipsis; white-space: nowrap }
.line code { font-weight: 400 }
.line time { flex: none; color: var(--soft); font-size: .8rem; font-variant-numeric: tabular-nums }
.item .text, .item .note { display: -webkit-box; margin-top: .1rem; overflow: hidden; -webkit-box-orient: vertical; -webkit-line-clamp: 2 }
.item .text { font-size: .875rem }
.line:has(> .icon) + .text { margin-left: 1.5rem; color: var(--soft) }
.kind { margin-right: .2rem; color: var(--ink); font-weight: 600 }
.nested { max-height: 17rem; overflow-y: auto }
.nested .item { padding: .4rem 1rem .4rem 2.5rem; border: 0; font-size: .875rem }
.pager { display: flex; justify-content: center; gap: 2rem; margin: 0; padding: .6rem; border-top: 1px solid var(--line) }

main { --side: max(2rem, (100% - 62rem) / 2); display: flex; flex-direction: column; overflow-y: auto; padding: 1.5rem var(--side) 0;
  scroll-padding-bottom: 6rem }
main > * { flex: none }
main > :nth-last-child(1):not(.bar, .empty), main > :has(+ .bar) { margin-bottom: 2rem }
section { margin-top: 1.5rem }
section > :is(.card, form) { margin-top: .5rem }
.back { display: none; margin-bottom: .5rem; padding: .25rem 0 }
.head { display: flex; flex-wrap: wrap; align-items: center; gap: .25rem .75rem }
.lead { font-size: 1.05rem }
.facts { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 1.1rem; font-size: .875rem }
.callout { margin-top: 1rem; padding: .7rem 1rem; background: var(--tint); border: 1px solid color-mix(in srgb, var(--tone) 30%, var(--card)); border-radius: 8px }
.callout > strong { color: var(--tone) }
.callout ul { margin: .2rem 0 0; padding-left: 1.1rem }
.next { display: flex; flex-wrap: wrap; align-items: center; gap: .5rem 1.5rem; margin-top: 1.25rem }
.next > div { flex: 1 1 22rem }
.next > p { flex: 100%; margin: 0 }
.tiles { display: grid; grid-template-columns: repeat(auto-fill, minmax(10.5rem, 1fr)); gap: .75rem; margin: 1rem 0 }
.tiles .card { padding: .7rem .9rem .85rem }
.tiles b { display: block; font-size: 1.7rem; font-variant-numeric: tabular-nums }
.empty { max-width: 34rem; margin: min(14vh, 7rem) auto 2rem }
.empty p { margin-top: .75rem; color: var(--soft) }
.steps { margin: 1rem 0; padding: 0; list-style: none; counter-reset: step }
.steps li { position: relative; padding: .45rem 0 .45rem 2.4rem; counter-increment: step }
.steps li::before { content: counter(step); position: absolute; left: 0; top: .35rem; width: 1.6rem; border: 1px solid var(--line); border-radius: 50%;
  background: var(--card); font-weight: 600; line-height: 1.6rem; text-align: center }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); gap: 0 1.25rem }
.bar { position: sticky; bottom: 0; display: flex; flex-wrap: wrap; align-items: center; gap: .5rem .75rem; margin: auto -1rem 0; padding: .65rem 1rem;
  background: var(--card); border: 1px solid var(--line); border-bottom: 0; border-radius: 8px 8px 0 0; box-shadow: 0 -4px 14px #0000000f }
.bar > p { flex: 1 1 14rem }

.row { overflow: hidden }
.row > :is(summary, .summary) { display: flex; flex-wrap: wrap; align-items: center; gap: .1rem .55rem; padding: .55rem .9rem .55rem 2rem; position: relative }
summary { cursor: pointer }
.row > summary::before { content: ""; position: absolute; left: .85rem; top: 1.05rem; width: .42rem; height: .42rem; border: solid var(--soft);
  border-width: 0 1.5px 1.5px 0; rotate: -45deg }
.row[open] > summary::before { rotate: 45deg; top: .95rem }
.row.bad, .row.warn { border-color: color-mix(in srgb, var(--tone) 45%, var(--card)) }
.finding { flex: 1 1 16rem; color: var(--soft); font-size: .875rem }
.chip + .finding { text-align: right }
.row:is(.bad, .warn) .finding { color: var(--tone) }
.rule, .more > summary { margin: 0; padding: .4rem .9rem; border-top: 1px solid var(--line); color: var(--soft); font-size: .82rem }
.request { display: flex; align-items: baseline; gap: .6rem; margin: 0; padding: .55rem .9rem }
.cells { width: 100%; border-collapse: collapse; table-layout: fixed }
.cells tr { border-top: 1px solid var(--line) }
.cells:first-child thead tr { border: 0 }
.cells :is(th, td) { padding: .35rem .9rem; text-align: left; vertical-align: baseline }
.cells thead th { color: var(--soft); font-size: .75rem; font-weight: 600 }
.cells thead th:first-child { width: 26% }
.cells tbody th { font: .9em/1.5 var(--mono) }
.cells th .icon { margin-right: .4rem }
.wrong { background: color-mix(in srgb, var(--bad) 6%, var(--card)) }
.value { white-space: pre-wrap }
mark { border-radius: 2px; background: color-mix(in srgb, var(--bad) 24%, var(--card)); color: var(--ink) }
mark:empty { padding: 0 1px; background: var(--bad) }
.column { display: block }
fieldset.card { margin: 0; padding: .8rem 1rem; border-color: color-mix(in srgb, var(--warn) 55%, var(--card)) }
legend { float: left; width: 100%; margin-bottom: .35rem; padding: 0; font-weight: 600 }
.option { clear: both; display: flex; align-items: baseline; gap: .6rem; margin: 0 -.5rem; padding: .35rem .5rem; border-radius: 6px; cursor: pointer }
.option input { flex: none; margin: 0; accent-color: var(--info); translate: 0 .1rem }
.option:hover, .option:has(:checked) { background: var(--page) }
fieldset .button { margin-top: .5rem }
.marks, .difference { margin-bottom: 0; padding: .4rem 0; list-style: none }
.marks li, .difference li { display: flex; gap: .6rem; padding: .25rem .9rem }
.marks .icon { margin-top: .2rem }
.difference { padding: 0; overflow: hidden }
.difference li { padding-block: .4rem; background: var(--tint) }
.difference b { flex: none; width: 3.4rem; color: var(--tone); white-space: nowrap }

@media (max-width: 52rem) {
  body { height: auto; min-height: 100dvh }
  .wide-only, .chosen .list { display: none }
  .top { flex-wrap: wrap; justify-content: space-between; gap: 0; padding: .6rem .75rem 0 }
  .top nav { order: 1; flex: 100%; flex-wrap: wrap; margin: 0 -.5rem }
  .top nav a { padding: .6rem .5rem }
  .panes { display: flex; flex-direction: column-reverse; justify-content: start }
  .list { flex: 1; border: solid var(--line); border-width: 1px 0 0 }
  main { padding: 1rem .75rem 0; overflow: visible }
  :is(.chosen, .lone) main { flex: 1 }
  .panes:not(.chosen, .lone) main > * { margin-bottom: .25rem }
  .back { display: block }
  .empty { margin-top: 2rem }
  .tiles { display: flex; flex-wrap: wrap; gap: .4rem 1rem; margin-top: .5rem; padding-bottom: .6rem }
  .tiles .card { display: flex; align-items: center; gap: .4rem; padding: 0; border: 0; background: none }
  .tiles b { font-size: 1rem }
  .bar { margin-inline: -.75rem; padding-inline: .75rem; border-width: 1px 0 0; border-radius: 0 }
  .bar > p { flex-basis: 100% }
  .field { flex: 1 1 12rem }
  .field input { flex: 1; width: 0 }
  .chip + .finding { text-align: left }
  .cells thead th:first-child { width: 38% }
  .stacks, .stacks tbody, .stacks tr, .stacks th { display: block }
  .stacks thead, .stacks td:empty { display: none }
  .stacks tr { padding: .4rem 0 }
  .stacks:first-child tr:first-child { border: 0 }
  .stacks :is(th, td) { padding-block: 0 }
  .stacks tbody th { font-weight: 700 }
  .stacks td { display: block; position: relative }
  .stacks td[data-label] { padding-left: 5.6rem }
  .stacks td::before { content: attr(data-label); position: absolute; left: .9rem; top: .15rem; color: var(--soft); font-size: .78rem }
}
`
