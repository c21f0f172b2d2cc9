import type { Failure, Overview } from '../views.js'
import { h, patch } from './dom.js'
import { frame, type TabName, tabsOf } from './frame.js'
import { kindsTab } from './kinds-tab.js'
import { empty, failure, heading } from './parts.js'
import { reviewTab } from './review-tab.js'
import type { Screen, Shell, Tab } from './screen.js'
import { get, orFailure, Refusal } from './server.js'
import { stopsTab, writesTab } from './verdicts-tabs.js'

const TABS: Readonly<Record<TabName, Tab>> = {
  kinds: kindsTab,
  stops: stopsTab,
  writes: writesTab,
  review: reviewTab,
}
const POLL_MS = 1000

let shown: { shell: Shell; tab: TabName; screen: () => Screen; hash: string } | undefined
let outage: Failure | undefined
let busy: string | undefined
let failed: { action: string; failure: Failure; hash: string } | undefined
let notice = { text: '', hash: '' }
/** Counts the loads, so that a slow one cannot draw over a later one. */
let loads = 0

function draw(): void {
  if (!shown) return
  const screen = shown.screen()
  const dismiss = (): void => {
    notice.text = ''
    draw()
  }
  const hadFocus = document.activeElement !== document.body
  document.title = `${screen.title} · readback`
  patch(
    document.body,
    frame({ ...shown, screen, outage, notice: notice.hash === shown.hash ? notice.text : '', dismiss }),
  )
  if (hadFocus && document.activeElement === document.body) focusDetail()
}

function focusDetail(): void {
  document.querySelector<HTMLElement>('main h1')?.focus({ preventScroll: true })
}

async function load(): Promise<void> {
  const [turn, { hash }] = [++loads, location]
  try {
    const overview = await get<Overview>('overview')
    const { pathname, searchParams: query } = new URL(`${location.origin}/${hash.slice(2)}`)
    const [name, ...path] = pathname.split('/').filter(Boolean).map(decodeURIComponent)
    const tabs = tabsOf(overview)
    const home = tabs.includes('stops') ? 'stops' : (tabs[0] ?? 'stops')
    const tab = tabs.find((one) => one === name) ?? home
    const shell = shellOf(overview, tab === name ? path : [], query)
    const loaded = tabs.length === 0 ? guardAlone : await orFailure(TABS[tab](shell))
    if (turn !== loads) return
    const screen = loaded instanceof Refusal ? () => failedScreen(loaded.failure) : loaded
    const hasMoved = shown !== undefined && shown.hash !== hash
    shown = { shell, tab, screen, hash }
    outage = undefined
    draw()
    if (!hasMoved || !screen().back) return
    // On a phone the whole page scrolls, and the list may have been far down.
    scrollTo(0, 0)
    focusDetail()
  } catch (error) {
    outage = failureOf(error)
    draw()
  }
}

/** With no project and no evidence, there is only the banner. */
function guardAlone(): Screen {
  const text = 'This run keeps no evidence. If the guard stops the agent, you can release it here.'
  return { title: 'Guard', detail: empty('The guard is running', h('p', {}, text)) }
}

function failedScreen(found: Failure): Screen {
  return { title: 'Error', detail: [heading('This view cannot be shown'), failure(found)] }
}

function shellOf(overview: Overview, path: readonly string[], query: URLSearchParams): Shell {
  return {
    overview,
    path,
    query,
    redraw: draw,
    act: (name, work) => void act(name, work),
    get busy() {
      return busy
    },
    failureOf: (name) =>
      failed?.action === name && failed.hash === location.hash ? failed.failure : undefined,
  }
}

async function act(action: string, work: () => Promise<string>): Promise<void> {
  if (busy !== undefined) return
  ;[busy, failed, notice.text] = [action, undefined, '']
  draw()
  try {
    notice = { text: await work(), hash: location.hash }
  } catch (error) {
    failed = { action, failure: failureOf(error), hash: location.hash }
  }
  await load()
  busy = undefined
  draw()
}

function failureOf(error: unknown): Failure {
  return error instanceof Refusal
    ? error.failure
    : { problem: String(error), hint: 'Open the printed link again.' }
}

addEventListener('hashchange', () => void load())
addEventListener('keydown', ({ key, target }) => {
  const find = (selector: string): HTMLElement | null => document.querySelector(selector)
  if (key === 'Escape' && !(target instanceof HTMLInputElement))
    (find('.list [aria-current]') ?? find('.list a'))?.focus()
})
for (;;) {
  const startedAt = performance.now()
  if (!shown || (!document.hidden && busy === undefined)) await load()
  // The server also judges writes, so a view that is slow to load is asked for less often.
  await new Promise((resolve) =>
    setTimeout(resolve, Math.min(10 * POLL_MS, Math.max(POLL_MS, 10 * (performance.now() - startedAt)))),
  )
}
