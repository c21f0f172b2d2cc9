import type { KindSummary, KindView } from '../views.js'
import { type Child, h } from './dom.js'
import { kindDetail, stateOf } from './kind.js'
import { badge, counted, empty, heading, item, number, proxyLink } from './parts.js'
import { link, type Shell, type Tab } from './screen.js'
import { get, orFailure } from './server.js'

/** A shorter list needs no filter. */
const FILTER_FROM = 8

let filter = ''
let latest: { name: string | undefined; kinds: KindSummary[] } | undefined

/** `#/kinds/NAME` */
export const kindsTab: Tab = async (shell) => {
  const [name] = shell.path
  // Listing many kinds takes longer than showing one, so a kind that was just chosen does not wait for that.
  const known = name !== undefined && name !== latest?.name ? latest : undefined
  const [{ kinds }, view] = await Promise.all([
    known ?? get<{ kinds: KindSummary[] }>('kinds'),
    name === undefined ? undefined : orFailure(get<KindView>('kind', { name })),
  ])
  latest = { name, kinds }
  return () => ({
    title: name ?? 'Kinds',
    list: kinds.length > 0 && list(shell, kinds, name),
    detail: view ? kindDetail(shell, view) : summary(shell, kinds),
    back: view && { href: link('kinds'), label: 'Kinds' },
  })
}

function list(shell: Shell, kinds: readonly KindSummary[], chosen: string | undefined): Child {
  const words = filter.toLowerCase().split(/\s+/)
  const shown = kinds.filter((kind) =>
    words.every((word) =>
      `${kind.name} ${kind.sentence} ${stateOf(kind).label}`.toLowerCase().includes(word),
    ),
  )
  const oninput = ({ target }: Event): void => {
    filter = (target as HTMLInputElement).value
    shell.redraw()
  }
  const label = 'Filter by name or state'
  const row = (kind: KindSummary): HTMLElement =>
    h(
      'li',
      { 'data-key': kind.name },
      item(
        link('kinds', kind.name),
        kind.name === chosen,
        h('span.line', {}, h('b', {}, kind.name), badge(stateOf(kind))),
        h('span.text', {}, kind.sentence),
        h('span.note', {}, `${counted(kind.examples, 'example')}. ${kind.help ?? ''}`),
      ),
    )
  return [
    h(
      'h2.caption',
      {},
      `${shown.length < kinds.length ? `${number(shown.length)} of ` : ''}${counted(kinds.length, 'kind')} of write`,
    ),
    kinds.length >= FILTER_FROM &&
      h('input.filter', { type: 'search', placeholder: label, 'aria-label': label, value: filter, oninput }),
    h('ul.items', {}, shown.map(row)),
  ]
}

function summary({ overview: { mode, proxyUrl } }: Shell, kinds: readonly KindSummary[]): Child {
  const where =
    mode === 'teach' ? ['Open the app at ', proxyLink(proxyUrl)] : ['Run ', h('code', {}, 'readback teach')]
  const steps = h(
    'ol.steps',
    {},
    h(
      'li',
      {},
      h('b', {}, 'Use the app.'),
      ' ',
      where,
      ', and make each kind of save a few times, with different values and users.',
    ),
    h('li', {}, h('b', {}, 'Review each kind.'), ' See where its values land, and answer its questions.'),
    h(
      'li',
      {},
      h('b', {}, 'Approve it.'),
      ' ',
      h('code', {}, 'readback shadow'),
      ' then checks every such write.',
    ),
  )
  if (kinds.length === 0) return empty('Show readback your first save', steps)
  const states = Map.groupBy(kinds, (kind) => stateOf(kind).label)
  const waiting = kinds.filter(({ state, hasChange }) => state !== 'approved' || hasChange)
  const tiles = [...states.values()].map((some) =>
    h('div.card', {}, h('b', {}, number(some.length)), badge(stateOf(some[0]!))),
  )
  return [
    heading(waiting.length > 0 ? `${counted(waiting.length, 'kind')} to review` : 'Every kind is approved'),
    h('div.tiles', {}, tiles),
    h('div.wide-only', {}, steps),
    waiting[0] &&
      h(
        'p.wide-only',
        {},
        h('a.button.primary', { href: link('kinds', waiting[0].name) }, `Review ${waiting[0].name}`),
      ),
  ]
}
