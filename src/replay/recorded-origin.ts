import type { Frame, Page } from 'playwright-core'
import type { Bundle, Step } from './bundle.js'
import type { Target } from './find-element.js'
import { Halt, type ReplayerOptions } from './replayer.js'

/** Where a step was recorded. `baseUrl` moves the app's own origin, and not that of a sign-in service. */
export function originOf(
  { origin }: Step,
  { appUrl = '' }: Bundle,
  { baseUrl }: ReplayerOptions,
): string | undefined {
  const isHome = origin === undefined || origin === URL.parse(appUrl)?.origin
  return isHome ? URL.parse(baseUrl ?? appUrl)?.origin : origin
}

/** After a redirect, another site's field may fit the selector just as well. */
export async function requireOrigin(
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
