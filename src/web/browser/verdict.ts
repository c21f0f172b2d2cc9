import type { WriteView } from '../../evidence/views.js'
import type { Taught, VerdictView } from '../views.js'
import { type Child, h } from './dom.js'
import { badge, button, callout, failure, heading, sentence, time, VERDICTS } from './parts.js'
import { requestSection, rowsSection } from './rows.js'
import { link, type Shell } from './screen.js'
import { post, Refusal } from './server.js'

const CONFIRMED = 'The record landed exactly once, and nothing unexplained moved.'

export const NO_KIND = 'A write with no check'

export function facts({ at, actor }: WriteView, ...more: Child[]): HTMLElement {
  return h('p.facts', {}, time(at), actor !== undefined && h('span', {}, `by user ${actor}`), more)
}

export function verdictDetail(shell: Shell, view: VerdictView | Refusal): Child {
  if (view instanceof Refusal) return [heading('This write cannot be shown'), failure(view.failure)]
  const { id, kind, verdict, reasons, nextStep } = view
  const check =
    kind !== undefined && shell.overview.hasKinds && h('a', { href: link('kinds', kind) }, 'Its check')
  return [
    h('div.head', {}, heading(kind ?? NO_KIND), badge(VERDICTS[verdict])),
    facts(view, h('code', {}, id), check),
    callout(
      VERDICTS[verdict].tone,
      view.cause ?? CONFIRMED,
      verdict === 'INDETERMINATE' && h('p', {}, 'The evidence does not show whether this write is right.'),
      reasons.length > 0 &&
        h(
          'ul',
          {},
          reasons.map((reason) => h('li', {}, sentence(reason))),
        ),
    ),
    nextStep &&
      h(
        'div.next',
        {},
        h('div', {}, h('h2', {}, 'What to do next'), h('p', {}, nextStep)),
        wasRight(shell, view),
      ),
    failure(shell.failureOf('right')),
    rowsSection(view),
    requestSection(view),
  ]
}

function wasRight(shell: Shell, { id, isRight, whyNoExample }: VerdictView): Child {
  if (isRight) return badge({ label: 'Kept as an example', tone: 'info' })
  if (whyNoExample) return h('p.soft', {}, `This write cannot become an example. ${whyNoExample}`)
  const onclick = (): void =>
    shell.act('right', async () => {
      const taught = await post<Taught>('right', { id })
      if ('recording' in taught)
        return `Saved as a recording in ${taught.recording}. Give it to scaffold-verifier with the others.`
      location.hash = link('kinds', taught.kind)
      return 'The write is now an example. The approved check stays in force until you approve a new one.'
    })
  return button(shell, 'right', 'This write was right', { onclick })
}
