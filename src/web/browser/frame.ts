import type { Failure, Overview } from '../views.js'
import { type Child, h } from './dom.js'
import { button, failure, form, icon, nameField, number, proxyLink, sentence } from './parts.js'
import { link, type Screen, type Shell } from './screen.js'
import { post } from './server.js'

export type TabName = 'kinds' | 'stops' | 'writes' | 'review'

export interface Frame {
  readonly shell: Shell
  readonly tab: TabName
  readonly screen: Screen
  /** Why the page is not live. */
  readonly outage: Failure | undefined
  readonly notice: string
  readonly dismiss: () => void
}

const MODES = {
  teach: 'Teaching',
  shadow: 'Shadow',
  guard: 'Guard',
  demo: 'Demo',
  review: 'Review',
  explain: 'Past verdicts',
}
const LABELS = { kinds: 'Kinds', stops: 'Stops', writes: 'All writes', review: 'Blind review' }

export function tabsOf({ hasKinds, hasReview, counts }: Overview): TabName[] {
  const has = { kinds: hasKinds, stops: counts, writes: counts, review: hasReview }
  return (Object.keys(has) as TabName[]).filter((tab) => has[tab])
}

/** All that stands around a tab's screen. */
export function frame({ shell, tab, screen, outage, notice, dismiss }: Frame): HTMLElement[] {
  const { overview, path } = shell
  const { list, detail, back } = screen
  // Counts and the guard's reason would give a blind reviewer the verdicts away.
  const isBlind = tab === 'review'
  const header = h(
    'header',
    {},
    h(
      'div.top',
      {},
      h('span.brand', {}, 'readback'),
      h(
        'nav',
        { 'aria-label': 'Views' },
        tabsOf(overview).map((one) => tabLink(one, one === tab, isBlind ? undefined : overview.counts)),
      ),
      outage ? h('span.mode.plain', {}, 'Not live') : mode(overview),
    ),
    failure(outage),
    !isBlind && guardBanner(shell),
    h(
      'div.notice',
      { role: 'status' },
      notice &&
        h(
          'p',
          {},
          h('span', {}, notice),
          h('button.button', { type: 'button', onclick: dismiss }, 'Dismiss'),
        ),
    ),
  )
  const panes = h(
    `div.panes${back ? '.chosen' : ''}${list ? '' : '.lone'}`,
    {},
    list && h('nav.list', { 'data-key': tab, 'aria-label': LABELS[tab], onkeydown: moveInList }, list),
    h(
      'main',
      { 'data-key': back ? [tab, ...path].join('/') : tab, tabindex: 0 },
      back && h('a.back', { href: back.href }, `‹ ${back.label}`),
      detail,
    ),
  )
  return [header, panes]
}

/** A guard holds each write only until it is judged, so that needs no banner and no person. */
function mode({ mode: name, proxyUrl, guard }: Overview): HTMLElement {
  if (guard?.status === 'holding') return h('span.mode.warn', {}, 'Guard, holding a write')
  return h(
    'span.mode.good',
    {},
    MODES[name],
    proxyUrl && h('span.wide-only', {}, ' at ', proxyLink(proxyUrl)),
  )
}

function tabLink(tab: TabName, isCurrent: boolean, counts: Overview['counts']): HTMLElement {
  const stops = counts ? counts.REFUTED + counts.INDETERMINATE : 0
  const count = tab === 'stops' ? stops : tab === 'writes' && counts ? stops + counts.CONFIRMED : 0
  return h(
    'a',
    { href: link(tab), 'data-key': tab, 'aria-current': isCurrent && 'page' },
    LABELS[tab],
    count > 0 && h(`span.count${tab === 'stops' ? '.bad' : '.wide-only'}`, {}, number(count)),
  )
}

function guardBanner(shell: Shell): Child {
  const { status, reason, writeId } = shell.overview.guard ?? {}
  if (status !== 'stopped') return undefined
  const banner = form(
    shell,
    'release',
    (field) => post('release', { by: field('by'), status, writeId }).then(() => 'The guard is released.'),
    icon('bad'),
    h(
      'p',
      { role: 'alert' },
      h('strong', {}, 'The guard has stopped the agent.'),
      reason && ` ${sentence(reason)} `,
      writeId !== undefined &&
        shell.overview.counts &&
        h('a', { href: link('writes', writeId) }, 'See the write'),
    ),
    nameField(),
    button(shell, 'release', 'Release', { primary: true }),
  )
  banner.className = 'banner bad'
  return banner
}

/** The arrow keys move through a list. */
function moveInList(event: Event): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[(event as KeyboardEvent).key]
  if (!step) return
  const items = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>('input, a')]
  items[items.indexOf(event.target as HTMLElement) + step]?.focus()
  event.preventDefault()
}
