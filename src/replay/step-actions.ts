import { setTimeout as sleep } from 'node:timers/promises'
import type { Frame, Page } from 'playwright-core'
import { InputError } from '../model/errors.js'
import { cell, type Param } from '../model/value.js'
import type { Bundle, Step } from './bundle.js'
import { holdsSecret, secretOf } from './credentials.js'
import type { Target } from './find-element.js'
import { isApplicable, isArmed, isCheckable } from './identity.js'
import { Halt, notReplayable, rebased, type ReplayerOptions } from './replayer.js'
import { textsOf } from './request-fields.js'

/** Does a step, on its element if it has one. */
export type StepAction = (page: Page, target: Target | undefined, timeout: number) => Promise<unknown>

const CLICKS: Readonly<Record<string, { event: string; button?: 'right'; clickCount?: number }>> = {
  click: { event: 'click' },
  double_click: { event: 'dblclick', clickCount: 2 },
  right_click: { event: 'contextmenu', button: 'right' },
}
const MODIFIERS: Readonly<Record<string, string>> = {
  ctrl: 'Control',
  control: 'Control',
  alt: 'Alt',
  shift: 'Shift',
  meta: 'Meta',
  cmd: 'Meta',
}

export function hasTarget(step: Step): boolean {
  return isApplicable(step) && Boolean(step.anchor?.structural?.selector || step.anchor?.click_point)
}

/** Refuses a step that could not be done as recorded. */
export function actionOf(step: Step, bundle: Bundle, options: ReplayerOptions): StepAction {
  const refusal = (problem: string, hint = 'Record the save again with readback record --browser.'): Error =>
    notReplayable(`${step.id}: ${problem}`, hint, bundle)
  if (step.guard !== undefined) throw refusal('"guard" is not supported')
  if (isArmed(step) && !(isCheckable(step) && hasTarget(step))) {
    throw refusal('its right-record check rests on pixels or OCR, which a page cannot be tested against')
  }
  const click = cell(CLICKS, step.action)
  if ((click || step.action === 'select_option') && !hasTarget(step))
    throw refusal('it does not say what to click')
  if (click) {
    const { event, ...how } = click
    return async (_, target, timeout) => {
      // The mouse goes to an element's middle, where a row or a panel may have a button of its own.
      if (target?.live.holdsControls) return target.element.dispatchEvent(event)
      // The save's answer is awaited apart, so that a slow one is not taken for a click that failed.
      return target?.element.click({ ...how, timeout, noWaitAfter: true })
    }
  }
  switch (step.action) {
    case 'type': {
      const text = valuesOf(step, options).join()
      return async (page, target, timeout) => {
        if (isSecret(step, options)) await requireOrigin(page, target, originOf(step, bundle, options))
        return target ? target.element.fill(text, { timeout }) : page.keyboard.insertText(text)
      }
    }
    case 'select_option': {
      const values = valuesOf(step, options)
      return async (_, target, timeout) => target?.element.selectOption(values, { timeout })
    }
    case 'key':
    case 'hotkey': {
      const keys = [
        ...(step.modifiers ?? []).map((name) => cell(MODIFIERS, name.toLowerCase()) ?? name),
        step.key,
      ].join('+')
      return (page, target, timeout) =>
        target ? target.element.press(keys, { timeout, noWaitAfter: true }) : page.keyboard.press(keys)
    }
    case 'navigate': {
      if (!/^https?:/.test(step.url ?? '') || holdsSecret(step.url ?? ''))
        throw refusal('its URL is not http, or held a credential')
      const isHome = bundle.appUrl !== undefined && step.url?.startsWith(`${new URL(bundle.appUrl).origin}/`)
      const url = rebased(step.url ?? '', isHome ? options.baseUrl : undefined)
      return (page, _, timeout) => page.goto(url, { timeout, waitUntil: 'domcontentloaded' })
    }
    case 'scroll':
      return (page) => page.mouse.wheel(step.scroll_dx ?? 0, step.scroll_dy ?? 0)
    case 'wait':
      return () => sleep(1000)
    default:
      throw refusal(
        `the action "${step.action}" is not supported`,
        'Wrap a script that does it: readback verify-run … -- COMMAND',
      )
  }
}

function givenValue({ param, text, values }: Step, { params }: ReplayerOptions): Param | undefined {
  return (param === undefined ? undefined : cell(params, param)) ?? values ?? text
}

function isSecret(step: Step, options: ReplayerOptions): boolean {
  return step.secret === true || holdsSecret(givenValue(step, options) ?? null)
}

function valuesOf(step: Step, options: ReplayerOptions): string[] {
  const { id, param } = step
  if (isSecret(step, options)) return [secretOf(param ?? id, options.env)]
  const value = givenValue(step, options)
  if (value === undefined)
    throw new InputError(
      'param-missing',
      `${id} has nothing to type`,
      `Pass --param ${param ?? 'NAME'}=VALUE.`,
    )
  return textsOf(value)
}

/** Where a step was recorded. `baseUrl` moves the app's own origin, and not that of a sign-in service. */
function originOf(
  { origin }: Step,
  { appUrl = '' }: Bundle,
  { baseUrl }: ReplayerOptions,
): string | undefined {
  const isHome = origin === undefined || origin === URL.parse(appUrl)?.origin
  return isHome ? URL.parse(baseUrl ?? appUrl)?.origin : origin
}

/** After a redirect, another site's field may fit the selector just as well. */
async function requireOrigin(
  page: Page,
  target: Target | undefined,
  origin: string | undefined,
): Promise<void> {
  const frames = target ? [await target.element.ownerFrame()] : await framesWithFocus(page)
  if (origin === undefined || frames.some((frame) => frameOrigin(frame) !== origin))
    throw new Halt('the page is of another origin than the one where the secret was recorded')
}

/** Only the top page is asked, since a frame of another site could lie. */
async function framesWithFocus(page: Page): Promise<Frame[]> {
  const isInField = await page.evaluate('/^(INPUT|TEXTAREA)$/.test(document.activeElement?.tagName)')
  return isInField ? [page.mainFrame()] : page.frames()
}

/** A blank or `srcdoc` frame belongs to the page that made it. */
function frameOrigin(frame: Frame | null): string | undefined {
  if (frame?.url().startsWith('about:')) return frameOrigin(frame.parentFrame())
  return URL.parse(frame?.url() ?? '')?.origin
}
