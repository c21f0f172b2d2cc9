import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished, test } from 'vitest'
import { startApp } from '../../scripts/trials/app.js'
import { project, readback } from '../support/cli.js'
import { available } from '../support/needs.js'
import { accessibilityProblems, pageBrowser, shows } from '../web/browser.js'
import { serve } from '../web/serve.js'

const { open, newTab } = pageBrowser()

test.runIf(available('django') && available('chromium'))(
  'a Django admin save is taught by hand and approved on the page, which then explains a bad write and widens the check for a good one',
  { timeout: 480_000 },
  async () => {
    const app = await startApp('django')
    onTestFinished(app.stop)
    const db = new Sqlite(app.dbUrl.replace('sqlite:', ''), { timeout: 20_000 })
    onTestFinished(() => void db.close())
    const cwd = project()
    expect((await readback(['init', '--upstream', app.url, '--db', app.dbUrl], { cwd })).code).toBe(0)
    const admin = await newTab()
    const edit = async ({ proxy }, id, firstName, more) => {
      await admin.goto(`${proxy}/admin/auth/user/${id}/change/`)
      await admin.fill('#id_first_name', firstName)
      await more?.()
      await admin.click('[name=_save]')
      await admin.waitForSelector('.messagelist .success')
      expect(admin.url()).toContain(proxy)
    }

    const teach = await serve(['teach', '--listen', '0', '--settle-s', '0.2'], cwd)
    let tab = await open(teach.link)
    await shows(tab, 'Show readback your first save')
    await admin.goto(`${teach.proxy}/admin/`)
    await admin.fill('#id_username', 'alice')
    await admin.fill('#id_password', 'throwaway-pass-1')
    await admin.click('[type=submit]')
    // Django logs which fields changed, in words that the request does not hold.
    await edit(teach, 7, 'Zoë')
    await edit(teach, 9, 'Ingrid', () => admin.fill('#id_last_name', 'Berg'))
    await edit(teach, 12, 'Malik', () => admin.fill('#id_email', 'malik@example.test'))
    await tab.getByRole('link', { name: /Needs answers.*3 examples/ }).click()
    await shows(tab, 'change_message')
    expect(await tab.getByRole('button', { name: 'Approve' }).count()).toBe(0)
    expect(await accessibilityProblems(tab)).toEqual([])
    await tab.getByLabel('any value is right').check()
    await tab.getByRole('button', { name: 'Save answer' }).click()
    await tab.getByLabel('Your name').fill('Ada')
    await tab.getByRole('button', { name: 'Approve' }).click()
    await shows(tab, 'Approved by Ada')
    expect(await teach.stop()).toBe(0)

    let shadow = await serve(['shadow', '--listen', '0', '--quiet-s', '0.2'], cwd)
    const judged = async (verdict, write) => {
      const seen = shadow.output().length
      await write()
      await expect
        .poll(() => /^[A-Z]{7,}/m.exec(shadow.output().slice(seen))?.[0], { timeout: 60_000 })
        .toBe(verdict)
    }
    await judged('CONFIRMED', () => edit(shadow, 14, 'Noor'))
    const asStaff = () => admin.check('#id_is_staff')
    await judged('UNCERTAIN', () => edit(shadow, 15, 'Tomás', asStaff))
    db.exec(`CREATE TRIGGER fault AFTER UPDATE ON auth_user WHEN new.id = 16
      BEGIN UPDATE auth_user SET first_name = substr(new.first_name, 1, 4) WHERE id = 16; END`)
    await judged('REFUTED', () => edit(shadow, 16, 'Maximilian'))

    tab = await open(shadow.link)
    await tab.getByRole('link', { name: 'A stored value is wrong' }).click()
    await shows(tab, 'auth_user id = 16')
    expect(await tab.locator('tr.wrong').locator('th, code').allTextContents()).toEqual([
      'first_name',
      '""',
      '"Maximilian"',
      '"Maxi"',
    ])

    await tab.getByRole('link', { name: 'A sent value is not checked' }).click()
    await shows(tab, 'auth_user id = 15')
    await tab.getByRole('button', { name: 'This write was right' }).click()
    await shows(tab, 'What would change')
    expect(await tab.locator('.difference .good').allTextContents()).toContainEqual(
      expect.stringContaining('auth_user.is_staff'),
    )
    expect(await accessibilityProblems(tab)).toEqual([])
    const check = () => readFileSync(join(cwd, 'checks/update-user.yaml'), 'utf8')
    expect(check()).not.toContain('param: is_staff')
    await tab.getByLabel('Your name').fill('Grace')
    await tab.getByRole('button', { name: 'Approve the change' }).click()
    await shows(tab, 'Approved by Grace')
    expect(check()).toContain('param: is_staff')
    expect(await shadow.stop()).toBe(0)

    shadow = await serve(['shadow', '--listen', '0', '--quiet-s', '0.2'], cwd)
    await judged('CONFIRMED', () => edit(shadow, 17, 'Yuki', asStaff))
    await judged('REFUTED', () => edit(shadow, 16, 'Bartholomew', asStaff))
  },
)
