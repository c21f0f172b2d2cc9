// Signs in to Django admin and edits one user, in the browser that `readback record --browser` has opened.
import { chromium } from 'playwright-core'

const browser = await chromium.connectOverCDP(process.env.READBACK_CDP_URL)
const [page] = browser.contexts()[0].pages()
page.setDefaultTimeout(120_000)
await page.fill('#id_username', 'alice')
await page.fill('#id_password', process.env.OPENADAPT_FLOW_SECRET_PASSWORD)
await page.click('[type=submit]')
await page.fill('#id_first_name', 'First recorded')
await page.fill('#id_last_name', 'Last recorded')
await page.click('[name=_save]')
await page.waitForSelector('.messagelist .success')
await browser.close()
