import { setTimeout as sleep } from 'node:timers/promises'
import type { BrowserContext, ElementHandle, FrameLocator, Page } from 'playwright-core'
import { DESCRIBE_SCRIPT, type Described } from '../recording/browser/describe-script.js'
import type { Anchor } from './bundle.js'
import { Halt } from './replayer.js'

/** A list may still be loading, so a wrong record is given this long to become the right one. */
const RETRY_MS = 1000

export interface Target {
  readonly element: ElementHandle
  readonly live: Described
}

/**
 * The one element that an anchor names, on the newest page that has it. The handle is to the very element
 * that `isRight` saw, so that a list which is drawn again in between cannot redirect the click.
 */
export async function findElement(
  context: BrowserContext,
  anchor: Anchor,
  timeoutMs: number,
  isRight: (live: Described) => boolean,
): Promise<Target> {
  let deadline = performance.now() + timeoutMs
  for (;;) {
    const found = await candidates(context, anchor)
    const [element] = found
    const live = found.length === 1 ? await element?.evaluate(describe).catch(() => undefined) : undefined
    if (element && live && isRight(live)) return { element, live }
    const doubt =
      found.length > 1
        ? `${found.length} elements fit its selector`
        : live && 'its element belongs to another record than the intended one'
    if (doubt) deadline = Math.min(deadline, performance.now() + RETRY_MS)
    if (performance.now() >= deadline || context.pages().length === 0)
      throw new Halt(doubt || 'its element did not appear')
    await sleep(50)
  }
}

// Playwright sends a function's source to the page, but takes text for an expression that it must not call.
const describe = Object.assign((): Described | undefined => undefined, { toString: () => DESCRIBE_SCRIPT })

async function candidates(context: BrowserContext, anchor: Anchor): Promise<ElementHandle[]> {
  for (const page of context.pages().toReversed()) {
    // A page that is being replaced has no elements yet.
    const found = await candidatesOn(page, anchor).catch(() => [])
    if (found.length > 0) return found
  }
  return []
}

async function candidatesOn(
  page: Page,
  { structural, click_point: point }: Anchor,
): Promise<ElementHandle[]> {
  if (structural?.selector) {
    const frame = (structural.frame_path ?? []).reduce<Page | FrameLocator>(
      (outer, path) => outer.frameLocator(path),
      page,
    )
    return frame.locator(structural.selector).filter({ visible: true }).elementHandles()
  }
  const element = (await page.evaluateHandle(`document.elementFromPoint(${point?.join()})`)).asElement()
  return element ? [element] : []
}
