import { setTimeout as sleep } from 'node:timers/promises'
import type { Dialog, Request, Route } from 'playwright-core'
import { isWriteMethod } from '../proxy/methods.js'
import { type Browser, findChromium, launchBrowser, netErrorOf } from '../recording/browser/launch.js'
import { settlesWithin } from '../model/settles-within.js'
import { isSignInOrOut } from '../recording/browser/sign-in.js'
import { Traffic } from '../recording/browser/traffic.js'
import { type Bundle, declaredParams, isSaveStep, type Step } from './bundle.js'
import { findElement } from './find-element.js'
import { isRightRecord } from './identity.js'
import {
  DEFAULT_TIMEOUT_S,
  Halt,
  notReplayable,
  type Replayer,
  type ReplayerOptions,
  rebased,
  Unanswered,
} from './replayer.js'
import { type StepAction, actionOf, hasTarget } from './step-actions.js'

/** The wait for network silence is limited, because a page that polls is never silent. */
const SETTLE_MS = 2000

interface Planned {
  readonly step: Step
  readonly action: StepAction
}

export class DomReplayer implements Replayer {
  readonly #bundle: Bundle
  readonly #options: ReplayerOptions
  readonly #url: string
  readonly #before: readonly Planned[]
  readonly #saving: readonly Planned[]
  #open: { readonly browser: Browser; readonly traffic: Traffic } | undefined
  #step: Step | undefined
  #writes: Request[] = []
  #wasAsked = false
  #isSaving = false
  #wroteEarly = false
  sent = false

  constructor(bundle: Bundle, options: ReplayerOptions) {
    const url = bundle.appUrl === undefined ? options.baseUrl : rebased(bundle.appUrl, options.baseUrl)
    if (bundle.steps.length === 0)
      throw notReplayable('the bundle has no steps', 'Replay it with --by requests.')
    if (url === undefined || !/^https?:\/\//i.test(url) || !URL.canParse(url)) {
      throw notReplayable(
        'the bundle does not say which page to open',
        'Pass --base-url http://HOST:PORT/PAGE.',
      )
    }
    // Where the requests show which step saved last, what follows it, such as signing out, is no part of the save.
    const end = bundle.requests.length > 0 ? bundle.steps.findLastIndex(isSaveStep) + 1 : 0
    const steps = bundle.steps
      .slice(0, end || undefined)
      .map((step) => ({ step, action: actionOf(step, bundle, options) }))
    findChromium()
    this.#bundle = bundle
    this.#options = options
    this.#url = url
    const first = Math.max(
      0,
      steps.findIndex(({ step }) => isSaveStep(step)),
    )
    this.#before = steps.slice(0, first)
    this.#saving = steps.slice(first)
  }

  async approach(openWindow?: () => Promise<boolean>): Promise<void> {
    const browser = await launchBrowser({ viewport: this.#bundle.viewport })
    this.#open = { browser, traffic: new Traffic(browser.context) }
    this.#options.signal?.addEventListener('abort', this.#abort)
    this.#options.signal?.throwIfAborted()
    browser.context.on('request', (request) => void (this.#isOwnWrite(request) && this.#writes.push(request)))
    browser.context.on('dialog', (dialog) => void this.#answer(dialog).catch(() => undefined))
    // A bundle with no requests does not show whether its sign-in can be told from a write.
    if (openWindow && this.#bundle.requests.length > 0)
      await browser.context.route('**', (route) => this.#admit(route, openWindow).catch(() => undefined))
    try {
      await browser.page.goto(this.#url, { timeout: 3 * this.#timeoutMs() })
    } catch (error) {
      this.#options.signal?.throwIfAborted()
      throw new Halt(`the app's page did not open (${netErrorOf(error)})`)
    }
    for (const planned of this.#before) await this.#perform(planned, false)
  }

  async save(): Promise<void> {
    this.#isSaving = true
    for (const planned of this.#saving) await this.#perform(planned, true)
  }

  async close(): Promise<void> {
    this.#options.signal?.removeEventListener('abort', this.#abort)
    await this.#open?.browser.close()
  }

  readonly #abort = (): void => void this.close().catch(() => undefined)

  /** A page may write before the step at which it did when recorded, as by an autosave. The check must see that too. */
  async #admit(route: Route, openWindow: () => Promise<boolean>): Promise<void> {
    const request = route.request()
    const hasPassword = this.#bundle.steps.some(({ secret }) => secret)
    if (!this.#isSaving && this.#isOwnWrite(request) && !isSignInOrOut(request.url(), hasPassword)) {
      if (!(await openWindow().catch(() => false))) return route.abort()
      this.sent = this.#wroteEarly = true
    }
    await route.continue()
  }

  async #perform({ step, action }: Planned, inWindow: boolean): Promise<void> {
    if (!this.#open) throw new Error('the browser is not open')
    const { browser, traffic } = this.#open
    const timeout = this.#timeoutMs(step)
    let acted = false
    try {
      const recorded = declaredParams(this.#bundle)
      const target =
        step.anchor && hasTarget(step)
          ? await findElement(browser.context, step.anchor, timeout, (live) =>
              isRightRecord(step, live, recorded, this.#options.params),
            )
          : undefined
      this.#step = step
      this.#writes = []
      this.sent ||= inWindow
      acted = true
      await action(browser.context.pages().at(-1) ?? browser.page, target, timeout)
      if (isSaveStep(step) && this.#bundle.requests.length > 0) await this.#awaitWrite(timeout)
      await traffic.settle(Math.min(SETTLE_MS, timeout))
      if (this.#wasAsked) throw new Halt('the page asked a question that the recording does not answer')
      if (inWindow) for (const write of this.#saves(step)) await requireAccepted(write, traffic, timeout)
    } catch (error) {
      this.#options.signal?.throwIfAborted()
      throw new (error instanceof Unanswered ? Unanswered : Halt)(
        `${acted ? 'at' : 'before'} ${step.id} (${step.action}): ${causeOf(error)}`,
      )
    }
  }

  async #awaitWrite(timeout: number): Promise<void> {
    const deadline = performance.now() + timeout
    while (this.#writes.length === 0 && !this.#wasAsked) {
      if (performance.now() > deadline) {
        if (this.#wroteEarly) return
        throw new Halt('the page sent no save')
      }
      await sleep(20, undefined, { signal: this.#options.signal })
    }
  }

  /** Of a step's writes, those that the save is made of: a page may also poll or report with POST. */
  #saves(step: Step): Request[] {
    const { requests } = this.#bundle
    const known = this.#writes.filter((write) =>
      requests.some(({ method, url }) => method === write.method() && shapeOf(url) === shapeOf(write.url())),
    )
    return known.length > 0 || (requests.length > 0 && !isSaveStep(step)) ? known : this.#writes
  }

  #isOwnWrite(request: Request): boolean {
    if (!isWriteMethod(request.method()) || request.resourceType() === 'ping') return false
    const homes = [this.#url, ...this.#bundle.requests.map(({ url }) => url)]
    return homes.some((home) => new URL(home).origin === new URL(request.url()).origin)
  }

  /** A confirm box that the recording did not have, such as "save a duplicate?", is never accepted. */
  async #answer(dialog: Dialog): Promise<void> {
    const recorded = this.#step?.dialog
    const isQuestion = ['confirm', 'prompt'].includes(dialog.type())
    if (isQuestion && !recorded) this.#wasAsked = true
    await (isQuestion && recorded !== 'accept' ? dialog.dismiss() : dialog.accept())
  }

  #timeoutMs(step?: Step): number {
    return 1000 * (this.#options.timeoutS ?? step?.timeout_s ?? DEFAULT_TIMEOUT_S)
  }
}

/** A path without its ids. */
function shapeOf(url: string): string {
  return new URL(url).pathname.replace(/[^/]*\d[^/]*/g, '*')
}

async function requireAccepted(write: Request, traffic: Traffic, timeout: number): Promise<void> {
  if (!(await settlesWithin(traffic.ended(write), timeout)))
    throw new Unanswered(`the save timed out after ${timeout / 1000} s`)
  const status = (await write.response())?.status()
  if (status === undefined)
    throw new Unanswered(`the save timed out or got no answer (${write.failure()?.errorText})`)
  if (status >= 400) throw new Halt(`the app answered the save with HTTP ${status}`)
}

/** Playwright's messages quote the page and what was typed. */
function causeOf(error: unknown): string {
  if (error instanceof Halt) return error.message
  if (!(error instanceof Error) || error.name === 'TimeoutError')
    return 'its element did not take the action in time'
  return `the browser failed (${/\bnet::[A-Z_]+/.exec(error.message)?.[0] ?? error.name})`
}
