import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { describe, expect, test } from 'vitest'
import { analysisHtml } from '../../src/analyze/analysis-html.js'
import { printable } from '../../src/render/terminal.js'
import { analyze, decided, invoked, native, ownWrite, times } from '../analyze/rows.js'
import { obeyed, VALUE } from '../names/odd-app.js'
import { sharedBrowser } from '../support/browser.js'
import { project } from '../support/cli.js'
import { available } from '../support/needs.js'
import { ABSENT, COLLATERAL, LATE, shadowReport } from './shadow-run.js'

const browser = sharedBrowser()
const GLANCE = ['Verdicts over time', 'Causes of stops', 'What went unchecked']

async function analysisReport(stories) {
  const file = join(project(), 'analysis.html')
  writeFileSync(file, analysisHtml(await analyze(stories)))
  return file
}

const DIGEST = `sha256:${'0123456789abcdef'.repeat(4)}`
const REPORTS = {
  'an empty shadow run': () => shadowReport(project(), 0),
  'a shadow run': () => shadowReport(project(), 20),
  'an analysis with no decision': () => analysisReport([ownWrite('allow', DIGEST)]),
  'an analysis': () =>
    analysisReport([
      [...ownWrite('allow', DIGEST), decided('denied')],
      [...ownWrite('deny', DIGEST), decided('denied')],
      [...ownWrite('defer', DIGEST), decided('approved')],
      ownWrite('allow', DIGEST),
    ]),
}

const part = (page, heading) => page.locator('section', { has: page.getByRole('heading', { name: heading }) })
const rowsOf = (page, heading) =>
  part(page, heading)
    .locator('tbody tr:visible')
    .evaluateAll((rows) => rows.map((row) => [...row.cells].map((cell) => cell.innerText.trim())))

/** For each bar, the figures of its tooltip, and the pixels of its parts from the bottom up. */
const barsOf = (page) =>
  page.locator('.bars > div').evaluateAll((bars) =>
    bars.map((bar) => ({
      counts: [...bar.title.matchAll(/[:,] (\d+) /g)].map(([, count]) => Number(count)),
      heights: [...bar.children].map((one) => one.getBoundingClientRect().height),
    })),
  )
const sums = (bars) => [0, 1, 2].map((at) => bars.reduce((sum, { counts }) => sum + counts[at], 0))

/** Runs in the page. The lowest WCAG contrast of any text, and the page's own luminance. */
function legibility() {
  const luminance = (colour) =>
    colour
      .match(/[\d.]+/g)
      .slice(0, 3)
      .map((level) => (level / 255 <= 0.04045 ? level / 255 / 12.92 : ((level / 255 + 0.055) / 1.055) ** 2.4))
      .reduce((sum, level, at) => sum + level * [0.2126, 0.7152, 0.0722][at], 0)
  const behind = (element) => {
    const colour = getComputedStyle(element).backgroundColor
    return colour === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : luminance(colour)
  }
  const contrasts = [...document.body.querySelectorAll('*')]
    .filter(({ childNodes }) => [...childNodes].some((node) => node instanceof Text && node.data.trim()))
    .map((element) => {
      const pair = [luminance(getComputedStyle(element).color) + 0.05, behind(element) + 0.05]
      return Math.max(...pair) / Math.min(...pair)
    })
  return { texts: contrasts.length, contrast: Math.min(...contrasts), isDark: behind(document.body) < 0.1 }
}

/** Runs in the page. What a reader would have to scroll sideways. */
function tooWide() {
  return [document.documentElement, ...document.querySelectorAll('.card, .tile')]
    .filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth)
    .map(({ textContent }) => textContent.slice(0, 60))
}

describe.runIf(available('chromium'))('in Chromium, offline', () => {
  test.each(Object.keys(REPORTS))(
    '%s loads nothing, and is legible in light, in dark and on a phone',
    async (name) => {
      const file = await REPORTS[name]()
      const { page, requests, complaints } = await browser.open(file)
      for (const colorScheme of ['light', 'dark']) {
        await page.emulateMedia({ colorScheme })
        const { texts, contrast, isDark } = await page.evaluate(legibility)
        expect(texts).toBeGreaterThan(8)
        expect(contrast).toBeGreaterThanOrEqual(4.5)
        expect(isDark).toBe(colorScheme === 'dark')
      }
      for (const width of [1280, 720, 360]) {
        await page.setViewportSize({ width, height: 800 })
        expect(await page.evaluate(tooWide), `${width} px`).toEqual([])
      }
      expect([requests, complaints]).toEqual([[pathToFileURL(file).href], []])
    },
  )

  test('a shadow report of three days opens with its verdicts over time, its stops and what went unchecked', async () => {
    const { page } = await browser.open(await shadowReport(project(), 2000, 120))
    expect(await page.locator('h2').allTextContents()).toEqual([...GLANCE, 'By route', 'Checks'])
    expect(await page.locator('.tile b').allTextContents()).toEqual(['1400', '400', '200', '2.4 ms'])

    const bars = await barsOf(page)
    expect(sums(bars)).toEqual([1400, 400, 200])
    const [{ counts, heights }] = bars
    expect(heights[0] / heights[1]).toBeCloseTo(counts[0] / counts[1], 1)
    expect(await page.locator('.axis span').allTextContents()).toEqual([
      '2026-09-14 09:00:00',
      '2026-09-17 04:07:44',
    ])
    expect(await part(page, GLANCE[0]).textContent()).toContain(
      'A bar is about 1.1 h, and the tallest is 35 checks.',
    )

    expect(await rowsOf(page, GLANCE[1])).toEqual([
      ['200', 'REFUTED', 'comment', ABSENT],
      ['200', 'REFUTED', 'issue', COLLATERAL],
      ['200', 'UNCERTAIN', 'issue', LATE],
    ])
    expect(await rowsOf(page, GLANCE[2])).toEqual([
      ['comment', 'comment.content_version may take any value'],
      ['issue', 'session is not read: it changes on every request'],
    ])
  })

  test('the list of checks can be narrowed to the stops', async () => {
    const { page } = await browser.open(await shadowReport(project(), 10))
    expect(await rowsOf(page, 'Checks')).toHaveLength(10)
    await page.getByLabel('Show only the stops').check()
    expect((await rowsOf(page, 'Checks')).map((row) => row.slice(0, 3))).toEqual([
      ['3', '2026-09-14 09:00:06', 'REFUTED'],
      ['6', '2026-09-14 09:00:15', 'REFUTED'],
      ['8', '2026-09-14 09:00:21', 'UNCERTAIN'],
    ])
  })

  test('a shadow report says in words that it has no check, or no stop', async () => {
    const empty = await browser.open(await shadowReport(project(), 0))
    expect(await part(empty.page, 'Checks').innerText()).toContain('No write has been checked.')
    const clean = await browser.open(await shadowReport(project(), 2))
    expect(await part(clean.page, GLANCE[1]).innerText()).toContain('would have stopped no write')
  })

  test('writes that no route fits are listed as unchecked', async () => {
    const unrouted = { kind: 'unrouted', final: 'UNCERTAIN', reasons: ['no route fits'] }
    const { page } = await browser.open(await shadowReport(project(), 2, 3, unrouted))
    expect((await rowsOf(page, GLANCE[2]))[0]).toEqual([
      'unrouted',
      'all of 2 writes that no contract judged',
    ])
  })

  test("an analysis of readback's own log shows its verdicts over time and its reasons, decided or not", async () => {
    const at = (minute, verdict, ...reasons) => {
      const [enrollment, result] = ownWrite(verdict)
      return [enrollment, { ...result, reasons, timestamp: `2026-09-14T09:${minute}:30Z` }]
    }
    const { page } = await browser.open(
      await analysisReport([
        ...times(3, at(10, 'allow')),
        at(40, 'defer', LATE),
        ...times(2, at(12, 'deny', ABSENT, COLLATERAL)),
        ownWrite('allow'),
        at(20, 'deny', 'never enrolled').slice(1),
      ]),
    )
    expect((await page.locator('h2').allTextContents()).slice(1, 4)).toEqual(GLANCE)
    const bars = await barsOf(page)
    expect([0, 2, 30].map((minute) => bars[minute].counts)).toEqual([
      [3, 0, 0],
      [0, 2, 0],
      [0, 0, 1],
    ])
    expect(sums(bars)).toEqual([3, 2, 1])
    expect(await page.locator('.axis span').allTextContents()).toEqual([
      '2026-09-14 09:10:00',
      '2026-09-14 09:41:00',
    ])
    expect(await page.getByText('Left out, for lack of a time: 1 result.').count()).toBe(1)
    expect(await rowsOf(page, GLANCE[1])).toEqual([
      ['2', 'deny (REFUTED)', ABSENT],
      ['1', 'defer (UNCERTAIN)', LATE],
    ])
  })

  test('an analysis opens with its stops and what went unchecked, and holds odd names as text', async () => {
    const failed = (code) =>
      native(null, 'approved', { resultKind: 'infrastructure_failure', code, model: VALUE })
    const { page, requests } = await browser.open(
      await analysisReport([
        ...times(6, native('allow', 'approved')),
        ...times(4, native('deny', 'denied')),
        ...times(3, native('defer', 'approved')),
        ...times(2, failed(VALUE)),
        ...Array.from({ length: 7 }, (_, at) => failed(`code ${at}`)),
        ...times(2, native('allow', 'approved').slice(0, 2)),
        [invoked()],
      ]),
    )
    const stops = await rowsOf(page, GLANCE[1])
    expect(stops.slice(0, 3)).toEqual([
      ['4', 'deny', 'a judgment; the person denied it too'],
      ['3', 'defer', 'a judgment; the person allowed it'],
      ['2', 'defer', `infrastructure failure: ${printable(VALUE)}`],
    ])
    await page.getByText('2 more').click()
    expect([stops.length, (await rowsOf(page, GLANCE[1])).length]).toEqual([8, 10])
    expect(await rowsOf(page, GLANCE[2])).toEqual([
      ['2', 'requests that nobody has decided'],
      ['1', 'requests that the judge gave no result for'],
    ])
    const shown = await page.locator('body').textContent()
    expect([await page.locator('img, script').count(), requests.length, obeyed(shown)]).toEqual([0, 1, []])
  })
})
