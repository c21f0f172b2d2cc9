// Makes one MockMed save in the browser that `readback record --browser` has opened.
import { chromium } from 'playwright-core'

const browser = await chromium.connectOverCDP(process.env.READBACK_CDP_URL)
const [page] = browser.contexts()[0].pages()
for (const id of ['#open-p1', '#new-encounter', '#type-triage']) await page.click(id)
await page.fill('#note', 'Sore knee since Monday')
await page.click('#save-encounter')
await page.waitForSelector('#saved-banner')
await browser.close()
