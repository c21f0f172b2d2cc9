/** Shared by the reports and the page. */
export const COLOURS = `
:root { color-scheme: light dark; --page: #f7f7f5; --card: #fff; --ink: #1d2125; --soft: #5c646d;
  --line: #dfe1e3; --good: #17794a; --bad: #c22f2f; --warn: #96640a; --plain: #5c646d;
  --good-fill: #3aa56f; --bad-fill: #d8433f; --warn-fill: #e6ac35; --plain-fill: #a9b0b7 }
@media (prefers-color-scheme: dark) {
  :root { --page: #15181b; --card: #1e2226; --ink: #e5e8ea; --soft: #9ba4ad; --line: #343a40;
    --good: #5ccb92; --bad: #ff8580; --warn: #e9b94f; --plain: #9ba4ad; --plain-fill: #606971 }
}`

export const STYLE = `${COLOURS}
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif }
main { max-width: 68rem; margin: 0 auto; padding: 2rem 1.25rem 4rem }
h1, h2, p, li { overflow-wrap: anywhere }
h1 { margin: 0; font-size: 1.6rem }
h2 { margin: 2.25rem 0 .6rem; font-size: 1.1rem }
p { margin: .35rem 0 }
code { font: .88em ui-monospace, monospace; overflow-wrap: anywhere }
ul { margin: 0; padding-left: 1.1rem }
summary, label { cursor: pointer }
summary { padding: .45rem 0; color: var(--soft) }
.soft { color: var(--soft) }
.good { --tone: var(--good); --fill: var(--good-fill) }
.bad { --tone: var(--bad); --fill: repeating-linear-gradient(135deg, var(--bad-fill) 0 3px, #8f1f1c 3px 5px) }
.warn { --tone: var(--warn); --fill: var(--warn-fill) }
.plain { --tone: var(--plain); --fill: var(--plain-fill) }
.card, .tile { background: var(--card); border: 1px solid var(--line); border-radius: 8px }
.card { padding: .5rem 1rem; overflow-x: auto }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(9rem, 1fr)); gap: .75rem; margin-top: 1.5rem }
.tile { padding: .75rem 1rem }
.tile b { display: block; font-size: 1.5rem; line-height: 1.35; white-space: nowrap; color: var(--tone, var(--ink)) }
.badge { color: var(--tone); font-size: .8rem; font-weight: 650; white-space: nowrap }
.badge::before { content: ""; display: inline-block; width: .65em; height: .65em; margin-right: .45em;
  border-radius: 2px; background: var(--fill) }
table { width: 100%; border-collapse: collapse }
th, td { padding: .45rem 1rem .45rem 0; text-align: left; vertical-align: baseline }
th { color: var(--soft); font-size: .8rem; font-weight: 600; white-space: nowrap }
th:last-child, td:last-child { padding-right: 0 }
tr + tr, thead + tbody { border-top: 1px solid var(--line) }
.prose td:last-child, .facts td, .figures td:first-child { overflow-wrap: anywhere }
.prose td:not(:last-child) { width: 14% }
.prose td.number { width: 1% }
.facts td:first-child { width: min(14rem, 35vw); overflow-wrap: normal }
.prose.checks td:nth-child(4) { width: 36% }
time { white-space: nowrap }
section:has(#stops:checked) tr:has(.good) { display: none }
.number { text-align: right; font-variant-numeric: tabular-nums; white-space: nowrap }
.legend { display: flex; flex-wrap: wrap; gap: 0 1rem }
.bars { display: flex; align-items: end; gap: 2px; height: 7rem; margin-top: .5rem; border-bottom: 1px solid var(--line) }
.bars > div { flex: 1; display: flex; flex-direction: column-reverse; height: 100% }
.bars i { min-height: 2px; background: var(--fill) }
.axis { display: flex; justify-content: space-between; gap: 1rem; color: var(--soft); font-size: .8rem }
.axis :last-child { text-align: right }
@media (max-width: 44rem) {
  main { padding: 1.25rem .75rem 3rem }
  .card { padding: .4rem .75rem }
  .bars { gap: 1px }
  th, td { padding-right: .5rem }
  th { white-space: normal }
  .prose thead { display: none }
  .prose, .prose tbody { display: block; border: 0 }
  .prose tr { display: flex; flex-wrap: wrap; align-items: baseline; gap: 0 .75rem; padding: .45rem 0 }
  .card table.prose td:not(:last-child) { width: auto }
  .prose td { padding: 0; overflow-wrap: anywhere }
  .prose td:first-child { font-weight: 650 }
  .prose td:last-child { flex: 100% }
  .prose .number + td:last-child { flex: 1 }
}
`
