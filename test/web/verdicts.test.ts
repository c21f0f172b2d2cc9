import { describe, expect, test } from 'vitest'
import { analyzeShadow } from '../../src/index.js'
import { available } from '../support/needs.js'
import { accessibilityProblems, pageBrowser, shows } from './browser.js'
import { shopWithPage } from './shop.js'

const { open, newTab } = pageBrowser()
const HOSTILE = '</code><img src=x onerror=alert(1)><script>alert(2)</script>\u202e'
const AS_SHOWN = HOSTILE.replace('\u202e', '\\u202e')

async function tabTo(tab, name) {
  for (let presses = 0; presses < 40; presses++) {
    await tab.keyboard.press('Tab')
    if (
      await tab.evaluate(
        (text) =>
          document.activeElement.matches('a, button') && document.activeElement.textContent.includes(text),
        name,
      )
    )
      return
  }
  throw new Error(`Tab never reaches ${name}`)
}

describe.runIf(available('chromium'))('live verdicts', () => {
  test('stops appear as they happen, grouped by cause, and open by keyboard with their rows', async () => {
    const { page, order, write, save } = await shopWithPage()
    const tab = await open(page.url)
    await shows(tab, 'No write has been judged yet')
    expect(await accessibilityProblems(tab)).toEqual([])

    await order('A-1')
    await order('A-2', 'UPDATE users SET credit = 0')
    for (const ref of ['A-17', 'A-18']) await write({ ref }, save('A-1'))
    await shows(tab, '3 of 4 writes stopped')
    expect(await tab.locator('.list .count').allTextContents()).toEqual(['2', '1'])

    await tabTo(tab, 'A stored value is wrong')
    await tab.keyboard.press('Enter')
    const wrong = tab.locator('tr.wrong')
    await wrong.waitFor()
    expect(await wrong.locator('code').allTextContents()).toEqual(['"A-18"', '"A-1"'])
    expect(await tab.locator('details[open] summary').textContent()).toContain('orders id = 4')
    expect(await tab.evaluate(() => document.activeElement.tagName)).toBe('H1')

    await tab.keyboard.press('Escape')
    await tab.keyboard.press('ArrowDown')
    await order('A-3')
    await tab.getByRole('link', { name: 'All writes 5' }).waitFor()
    await tab.keyboard.press('Enter')
    await shows(tab, '"A-17"')
    expect(await accessibilityProblems(tab)).toEqual([])

    await tabTo(tab, 'This write was right')
    await tab.keyboard.press('Enter')
    await shows(tab, 'Saved as a recording')
    await shows(tab, 'Kept as an example')

    await page.close()
    await shows(tab, 'readback has stopped')
    await shows(tab, '"A-17"')
  })

  test('hostile values, names and reasons stay text', async () => {
    const { page, write, save, guard } = await shopWithPage()
    const table = `"${HOSTILE}"`
    const { id } = await write({ ref: HOSTILE }, [
      ...save(`${HOSTILE}!`),
      `CREATE TABLE ${table} (${table} TEXT PRIMARY KEY)`,
      `INSERT INTO ${table} VALUES ('${HOSTILE}')`,
    ])
    guard.now = { status: 'stopped', reason: HOSTILE, writeId: id }
    const tab = await open(`${page.url}#/writes/${id}`)
    await shows(tab, `The table ${AS_SHOWN} was created.`)
    expect(await tab.locator('tr.wrong code').allTextContents()).toEqual(
      expect.arrayContaining([`"${AS_SHOWN}"`, `"${AS_SHOWN}!"`]),
    )
    expect(await tab.locator('.banner').textContent()).toContain(AS_SHOWN)
    expect(await tab.locator('body img, body script').count()).toBe(0)
    expect(await accessibilityProblems(tab)).toEqual([])
  })

  test("a page of the app's origin can neither read the page nor act on it, though it knows the link", async () => {
    const { page, app, origin, token, guard } = await shopWithPage()
    guard.now = { status: 'stopped' }
    const tab = await newTab()
    await tab.goto(app.url)
    const results = await tab.evaluate(async (api) => {
      const release = { method: 'POST', body: '{"by": "the agent", "status": "stopped"}' }
      const tries = [
        fetch(`${api}/overview`).then((reply) => reply.text()),
        fetch(`${api}/release`, { ...release, headers: { 'content-type': 'application/json' } }),
        fetch(`${api}/release`, { ...release, mode: 'no-cors' }),
      ]
      return (await Promise.allSettled(tries)).map(({ status }) => status)
    }, `${origin}/${token}/api`)
    expect(results).toEqual(['rejected', 'rejected', 'rejected'])
    expect(guard.releases).toEqual([])

    const own = await open(page.url)
    await own.getByLabel('Your name').fill('Ada')
    await own.keyboard.press('Enter')
    await shows(own, 'The guard is released.')
    expect(guard.releases).toEqual(['Ada'])
    guard.now = { status: 'holding' }
    await shows(own, 'holding a write')
    expect(await own.locator('.banner').count()).toBe(0)
  })

  test('a blind review shows the request and the rows, and its answers reach analyze-shadow', async () => {
    const { page, order, write, save, guard, out } = await shopWithPage()
    await order('A-1')
    await write({ ref: 'A-2' }, save('a-2'))
    await order('A-3')
    guard.now = { status: 'stopped', reason: 'it was REFUTED' }
    const tab = await open(`${page.url}#/review`)
    for (const [stored, answer] of [
      ['"A-1"', 'Yes'],
      ['"a-2"', 'No'],
      ['"A-3"', 'Cannot tell'],
    ]) {
      await shows(tab, stored)
      expect(await tab.locator('body').textContent()).not.toMatch(/confirmed|refuted|expect|differs|Stops\d/i)
      expect(await tab.locator('.icon, mark').count()).toBe(0)
      if (answer === 'No') expect(await accessibilityProblems(tab)).toEqual([])
      await tab.getByRole('button', { name: answer, exact: true }).click()
    }
    await shows(tab, 'You gave 2 answers')
    expect((await analyzeShadow({ log: out })).matrix).toEqual({ 'allow|allow': 1, 'deny|deny': 1 })
  })
})
