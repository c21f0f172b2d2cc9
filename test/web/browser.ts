import axe from 'axe-core'
import { afterAll, expect, onTestFinished } from 'vitest'
import { launchBrowser } from '../../src/recording/browser/launch.js'

/** One Chromium for a file's tests. A test fails if its page complains, or asks any other origin for anything. */
export function pageBrowser() {
  let launched
  afterAll(async () => (await launched)?.close())
  const newTab = async () => {
    const tab = await (await (launched ??= launchBrowser())).context.newPage()
    tab.setDefaultTimeout(90_000)
    onTestFinished(() => tab.close())
    return tab
  }
  const open = async (url) => {
    const tab = await newTab()
    const strays = []
    tab.on('request', (one) => new URL(one.url()).origin !== new URL(url).origin && strays.push(one.url()))
    tab.on('pageerror', (error) => strays.push(error.message))
    tab.on('console', (line) => !line.text().startsWith('Failed to load') && strays.push(line.text()))
    tab.on('dialog', (dialog) => strays.push(dialog.message()))
    onTestFinished(() => expect(strays).toEqual([]))
    await tab.goto(url)
    return tab
  }
  return { open, newTab }
}

export function shows(tab, text) {
  return tab.getByText(text).locator('visible=true').first().waitFor()
}

/** What axe finds of any impact, and any sideways scrolling: light on a laptop, and dark on a phone. */
export async function accessibilityProblems(tab) {
  const problems = []
  if (await tab.evaluate(() => !window.axe)) await tab.evaluate(axe.source)
  for (const [width, colorScheme] of [
    [360, 'dark'],
    [1280, 'light'],
  ]) {
    await tab.setViewportSize({ width, height: 800 })
    await tab.emulateMedia({ colorScheme })
    const found = await tab.evaluate(async () => {
      const { violations } = await window.axe.run({ resultTypes: ['violations'], preload: false })
      const wide = [...document.querySelectorAll('html, main, .list')].filter(
        (one) => one.scrollWidth > one.clientWidth,
      )
      return [
        ...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
        ...wide.map(({ tagName }) => `${tagName} scrolls sideways`),
      ]
    })
    problems.push(...found.map((text) => `${width} px: ${text}`))
  }
  return problems
}
