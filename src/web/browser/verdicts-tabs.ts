import type { CauseList, CauseView, Overview, VerdictView, WriteList } from '../views.js'
import { type Child, h } from './dom.js'
import {
  badge,
  counted,
  empty,
  heading,
  icon,
  item,
  number,
  proxyLink,
  sentence,
  time,
  VERDICTS,
} from './parts.js'
import { link, type Shell, type Tab } from './screen.js'
import { get, orFailure, type Refusal } from './server.js'
import { NO_KIND, verdictDetail } from './verdict.js'

/** `#/stops/CAUSE/ID`: the stops, grouped by their main cause. */
export const stopsTab: Tab = async (shell) => {
  const [cause, id] = shell.path
  const [{ causes, hasMore }, writes, view] = await Promise.all([
    get<CauseList>('causes'),
    cause === undefined ? undefined : loadWrites(shell, cause),
    loadVerdict(id),
  ])
  const group = (one: CauseView): HTMLElement => {
    const isOpen = String(one.id) === cause
    const { tone, label } = VERDICTS[one.verdict]
    const head = item(
      isOpen ? link('stops') : link('stops', one.id, one.latestId),
      false,
      h('span.line', {}, icon(tone, label), h('b', {}, one.title), h('span.count', {}, number(one.count))),
      h('span.text', {}, one.kind && [h('span.kind', {}, one.kind), ' '], sentence(one.reason)),
    )
    head.setAttribute('aria-expanded', String(isOpen))
    if (isOpen) head.classList.add('open')
    return h(
      'li',
      { 'data-key': one.id },
      head,
      isOpen && writes && writeItems(shell, writes, ['stops', one.id], id),
    )
  }
  return () => ({
    title: 'Stops',
    list: causes.length > 0 && [
      h('h2.caption', {}, `${hasMore ? 'The most frequent ' : ''}${counted(causes.length, 'cause')}`),
      h('ul.items', {}, causes.map(group)),
    ],
    detail: view
      ? verdictDetail(shell, view)
      : summary(shell.overview, 'Choose a cause to see its latest stop, row by row.'),
    back: view && { href: link('stops', cause!), label: 'Stops' },
  })
}

/** `#/writes/ID`: every verdict, the latest first. */
export const writesTab: Tab = async (shell) => {
  const [id] = shell.path
  const [writes, view] = await Promise.all([loadWrites(shell), loadVerdict(id)])
  return () => ({
    title: 'All writes',
    list: writes.writes.length > 0 && [
      h('h2.caption', {}, 'The latest first'),
      writeItems(shell, writes, ['writes'], id),
    ],
    detail: view
      ? verdictDetail(shell, view)
      : summary(shell.overview, 'Choose a write to see its request and its rows.'),
    back: view && { href: link('writes') + position(shell), label: 'All writes' },
  })
}

function loadWrites({ query }: Shell, cause?: string): Promise<WriteList> {
  return get('writes', { cause, before: query.get('before') ?? undefined })
}

function loadVerdict(id: string | undefined): Promise<VerdictView | Refusal> | undefined {
  return id === undefined ? undefined : orFailure(get<VerdictView>('write', { id }))
}

function position({ query }: Shell): string {
  return query.has('before') ? `?before=${Number(query.get('before'))}` : ''
}

function writeItems(
  shell: Shell,
  { writes, hasMore }: WriteList,
  base: readonly (string | number)[],
  chosen: string | undefined,
): Child {
  const isGrouped = base.length > 1
  const rows = writes.map(({ id, at, kind, verdict, request, reason, isRight }) => {
    const example = isRight && h('span.chip', {}, 'example')
    const content = isGrouped
      ? h('span.line', {}, h('code', {}, request), example, time(at))
      : [
          h(
            'span.line',
            {},
            icon(VERDICTS[verdict].tone, VERDICTS[verdict].label),
            h('b', {}, kind || NO_KIND),
            example,
            time(at),
          ),
          h('span.text', {}, reason ? sentence(reason) : h('code', {}, request)),
        ]
    return h('li', { 'data-key': id }, item(link(...base, id) + position(shell), id === chosen, content))
  })
  const latest = position(shell) && h('a', { href: link(...base) }, 'Latest')
  const older = hasMore && h('a', { href: `${link(...base)}?before=${writes.at(-1)?.seq}` }, 'Older')
  return [
    h(`ul.items${isGrouped ? '.nested' : ''}`, {}, rows),
    (latest || older) && h('p.pager', {}, latest, older),
  ]
}

function summary({ counts, proxyUrl, mode }: Overview, invitation: string): Child {
  const all = Object.entries(counts ?? {}) as [keyof typeof VERDICTS, number][]
  const total = all.reduce((sum, [, count]) => sum + count, 0)
  if (total === 0) {
    const how = ['Send the app its writes through ', proxyLink(proxyUrl), '.']
    return empty(
      'No write has been judged yet',
      h('p', {}, how, ' Each verdict appears here as it is reached.'),
    )
  }
  const stops = total - (counts?.CONFIRMED ?? 0)
  return [
    heading(stops === 0 ? 'No write was stopped' : `${number(stops)} of ${counted(total, 'write')} stopped`),
    h(
      'p.soft',
      {},
      `A stop is a write that was not confirmed. ${mode === 'guard' ? 'The guard lets no write follow one.' : 'Shadow reports it, and blocks nothing.'}`,
    ),
    h(
      'div.tiles',
      {},
      all.map(([verdict, count]) => h('div.card', {}, h('b', {}, number(count)), badge(VERDICTS[verdict]))),
    ),
    stops > 0 && h('p.soft.wide-only', {}, invitation),
  ]
}
