// Photographs a stop on the page of a real `readback demo --page` as docs/page.png, for the README. It needs a build and Chromium.
import { fileURLToPath } from 'node:url'
import { launchBrowser } from '../dist/recording/browser/launch.js'
import { demoProject } from '../dist/web/demo.js'
import { startPage } from '../dist/web/start-page.js'

const demo = await demoProject(() => undefined)
// A rule's file is shown from the working directory.
process.chdir(demo.sources.project.root)
const page = await startPage(demo.sources)
const browser = await launchBrowser({ viewport: [1120, 620] })
try {
  await browser.page.goto(page.url)
  await browser.page.locator('.list a').first().click()
  await browser.page.locator('tr.wrong').waitFor()
  await browser.page.screenshot({ path: fileURLToPath(new URL('../docs/page.png', import.meta.url)) })
} finally {
  await browser.close()
  await page.close()
  demo.close()
}
