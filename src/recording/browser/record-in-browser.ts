import { once } from 'node:events'
import type { BrowserContext, Page } from 'playwright-core'
import { InputError } from '../../model/errors.js'
import { isWriteMethod } from '../../proxy/methods.js'
import { type DatabaseWindow, openDatabaseWindow } from '../database-window.js'
import { finishRecording, type LiveRecordOptions } from '../finish-recording.js'
import type { CapturedExchange } from '../recorded-exchange.js'
import type { Recording } from '../recording.js'
import { checkDestination } from '../save-recording.js'
import { SECRET, Secrets } from '../../masking/secrets.js'
import { addAction, eventsOf, passwordsOf, type TimedAction } from './events.js'
import { type Browser, DEFAULT_VIEWPORT, launchBrowser, netErrorOf } from './launch.js'
import { BINDING, LISTEN_SCRIPT, type PageAction } from './listen-script.js'
import { captureNetwork } from './network.js'
import { isSignInOrOut } from './sign-in.js'
import { Traffic } from './traffic.js'

/** How long the last requests may take once the save has been made. */
const LAST_REQUESTS_MS = 5000

export interface BrowserRecordOptions extends LiveRecordOptions {
  /** The page to open. */
  readonly url: string
  /** Makes the save, in a headless browser. Without it, a person does, in a window. */
  readonly drive?: (page: Page, cdpUrl: string | undefined) => unknown
  /** Gives `drive` an address at which another program can take over the browser. */
  readonly debuggable?: boolean
  /** Called when a person can start. */
  readonly onReady?: () => void
  /** Ends a person's recording, as closing the window does. What was recorded is kept. */
  readonly signal?: AbortSignal
}

/** Records what is done in a page, what the page sends, and with `db` what the database does. */
export async function recordInBrowser(options: BrowserRecordOptions): Promise<Recording> {
  const { url, drive, debuggable } = options
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw new InputError(
      'bad-url',
      'the page to open is not an http or https URL',
      'Write it as http://HOST:PORT/PAGE.',
    )
  }
  if (!drive && process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    const hint =
      'Add -- COMMAND to drive a headless one through READBACK_CDP_URL, or use --upstream with your own browser.'
    throw new InputError('no-display', 'there is no display to show a browser on', hint)
  }
  await checkDestination(options.out)
  const window = options.db === undefined ? undefined : await openDatabaseWindow(options.db, options.settleS)
  let browser: Browser | undefined
  try {
    browser = await launchBrowser({ headed: !drive, debuggable })
    return await record(options, browser, window)
  } finally {
    await browser?.close()
    await window?.close()
  }
}

async function record(
  options: BrowserRecordOptions,
  browser: Browser,
  window: DatabaseWindow | undefined,
): Promise<Recording> {
  const { context, page } = browser
  const [startedAt, zero] = [Date.now(), performance.now()]
  const now = (): number => (performance.now() - zero) / 1000
  const actions: TimedAction[] = []
  const traffic = new Traffic(context)
  const seen = captureNetwork(context, traffic, now)
  const signsIn = (url: string, body = ''): boolean =>
    isSignInOrOut(
      url,
      passwordsOf(actions).some((password) => spellingsOf(password).some((text) => body.includes(text))),
    )

  await context.exposeBinding(BINDING, (_, action: PageAction) =>
    addAction(actions, { ...action, at: now() }),
  )
  await context.addInitScript(LISTEN_SCRIPT)
  // With no listener, Playwright dismisses a dialog before a person can read it.
  context.on('dialog', (dialog) => void (options.drive && dialog.accept().catch(() => undefined)))
  if (window) await holdWrites(context, traffic, window, signsIn)
  await page.goto(options.url).catch((error: unknown) => {
    throw new InputError(
      'page-not-opened',
      `the page did not open (${netErrorOf(error)})`,
      'Check the URL, and that the app is running.',
    )
  })
  await watchTab(page, actions, now)
  context.on('page', (tab) => void watchTab(tab, actions, now).catch(() => undefined))

  await (options.drive ? options.drive(page, browser.cdpUrl) : untilDone(context, options))
  await traffic.settle(LAST_REQUESTS_MS)
  const exchanges = await seen()
  const writes = exchanges.filter(({ method }) => isWriteMethod(method))
  const firstSave = writes.findIndex(({ url, requestBody }) => !signsIn(url, requestBody?.toString()))
  const timing = { signedInAt: writes[firstSave - 1]?.t ?? -1, endedAt: now() }
  const noWriteHint = 'Make the save in the page that opens, and end the recording after it.'
  if (writes.length > 0 && firstSave < 0)
    throw new InputError('no-write', 'there is no write to record, but for signing in', noWriteHint)
  const { events, params, secretParams } = eventsOf(actions, options.params ?? {}, timing)
  const secrets = new Secrets()
  const passwords = passwordsOf(actions)
  for (const password of passwords) secrets.add(password)
  return finishRecording(
    { ...options, params },
    {
      startedAt,
      appUrl: options.url,
      viewport: DEFAULT_VIEWPORT,
      exchanges: exchanges.map((exchange) => withoutPasswords(exchange, passwords)),
      events,
      window,
      secrets,
      secretParams,
      noWriteHint,
    },
  )
}

/** Each write waits until the database's "before" has been read. Signing in is no part of the save. */
async function holdWrites(
  context: BrowserContext,
  traffic: Traffic,
  window: DatabaseWindow,
  signsIn: (url: string, body?: string) => boolean,
): Promise<void> {
  await context.route('**/*', async (route, request) => {
    if (isWriteMethod(request.method()) && !signsIn(request.url(), request.postData() ?? ''))
      await window.write(traffic.ended(request))
    await route.continue().catch(() => undefined)
  })
}

/** What no script in the page can see: an address that was typed, and the answer to a confirm box. */
async function watchTab(page: Page, actions: TimedAction[], now: () => number): Promise<void> {
  const session = await page.context().newCDPSession(page)
  const askedByPage = new Set<string>()
  session.on('Page.frameRequestedNavigation', ({ url }) => askedByPage.add(url))
  const { frameTree } = await session.send('Page.getFrameTree')
  session.on('Page.frameStartedNavigating', ({ frameId, url, navigationType }) => {
    const isOwn =
      askedByPage.delete(url) || frameId !== frameTree.frame.id || navigationType.startsWith('reload')
    if (!isOwn && /^https?:/.test(url)) addAction(actions, { kind: 'navigate', url, at: now() })
  })
  let asking: TimedAction | undefined
  session.on('Page.javascriptDialogOpening', ({ type }) => {
    asking = type === 'confirm' ? actions.at(-1) : undefined
  })
  session.on('Page.javascriptDialogClosed', ({ result }) => {
    if (asking) asking.dialog = result ? 'accept' : 'dismiss'
  })
  await session.send('Page.enable')
}

async function untilDone(context: BrowserContext, { signal, onReady }: BrowserRecordOptions): Promise<void> {
  const closed = new Promise<void>((resolve) => {
    const watch = (page: Page): unknown => page.on('close', () => context.pages().length === 0 && resolve())
    context.on('close', () => resolve()).on('page', watch)
    context.pages().forEach(watch)
  })
  onReady?.()
  if (!signal?.aborted) await Promise.race([closed, ...(signal ? [once(signal, 'abort')] : [])])
}

function spellingsOf(password: string): string[] {
  const inForm = new URLSearchParams({ v: password }).toString().slice(2)
  return [password, inForm, encodeURIComponent(password), JSON.stringify(password).slice(1, -1)]
}

/** Redaction finds a short or plain password only by its field's name, which may be anything. */
function withoutPasswords(exchange: CapturedExchange, passwords: readonly string[]): CapturedExchange {
  const spellings = passwords.flatMap(spellingsOf).map((text) =>
    Buffer.from(text)
      .toString('latin1')
      .replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'),
  )
  if (spellings.length === 0) return exchange
  const any = `(?:${spellings.join('|')})`
  const whole = new RegExp(`(?<==)${any}(?=&|$)|(?<=:\\s*")${any}(?=")|(?<=\r\n\r\n)${any}(?=\r\n--)`, 'g')
  const { url, requestBody: body } = exchange
  const requestBody = Buffer.isBuffer(body)
    ? Buffer.from(body.toString('latin1').replace(whole, SECRET), 'latin1')
    : body
  return { ...exchange, url: url.replace(whole, SECRET), requestBody }
}
