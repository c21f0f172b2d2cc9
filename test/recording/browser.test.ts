import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { parseContract } from '../../src/contract/parse-contract.js'
import { recordInBrowser } from '../../src/recording/browser/record-in-browser.js'
import { loadRecording } from '../../src/recording/load-recording.js'
import { compile } from '../../src/replay/compile.js'
import { replayBundle } from '../../src/replay/replay-bundle.js'
import { server } from '../replay/support.js'
import { project, readback } from '../support/cli.js'
import { available } from '../support/needs.js'

const FORM = `<div id=panel style="padding: 20px"><a href=/ style="display: block">Discard</a></div><form method=post onsubmit="return confirm('Sure?')">
  <input name="ticket[subject]"> <select name=level><option value=1>Low<option value=2>High</select>
  <label><input type=checkbox name=urgent> Urgent</label> <textarea id=text name=text></textarea> <button>Save</button></form>`

/** An app of several pages. Signing in writes a row too. */
async function helpdesk(file) {
  const db = new Sqlite(file)
  onTestFinished(() => db.close())
  db.exec(
    'CREATE TABLE visit (id INTEGER PRIMARY KEY); CREATE TABLE ticket (id INTEGER PRIMARY KEY, subject, level, urgent, text)',
  )
  return server((response, { method, url, headers, body }) => {
    const form = new URLSearchParams(body)
    const page = (html) => response.writeHead(200, { 'content-type': 'text/html' }).end(html)
    const go = (location, more) => response.writeHead(302, { location, ...more }).end()
    if (url === '/login' && form.get('p') === 'pw!1') {
      db.exec('INSERT INTO visit DEFAULT VALUES')
      return go('/', { 'set-cookie': 'sid=5f2b8c1d9e3a47f6b0' })
    }
    if (!headers.cookie)
      return page(
        '<form method=post action=/login><input name=u><input name=p type=password><button>Go</button></form>',
      )
    if (url === '/desk') return page('<iframe id=pane src=/links></iframe>')
    if (url === '/links') return page('<a href=/new target=_top><b>New</b></a>')
    if (method === 'GET') return page(url === '/new' ? FORM : '<h1>Home</h1>')
    const values = ['ticket[subject]', 'level', 'urgent', 'text'].map((name) => form.get(name))
    db.prepare('INSERT INTO ticket VALUES (NULL, ?, ?, ?, ?)').run(values)
    return go('/')
  })
}

describe.skipIf(!available('chromium'))('in Chromium', () => {
  test('a save behind a sign-in is recorded without its password, and replays with new values', {
    timeout: 180_000,
  }, async () => {
    const dir = project()
    const [db, out] = [join(dir, 'app.sqlite'), join(dir, 'rec')]
    const app = await helpdesk(db)
    async function drive(page) {
      await page.fill('[name=u]', 'clerk')
      await page.locator('[name=p]').pressSequentially('pw!1')
      await page.keyboard.press('Enter')
      await page.waitForSelector('h1')
      await page.goto(`${app.url}/desk`)
      await page.frameLocator('#pane').getByText('New').click()
      await page.click('#panel', { position: { x: 2, y: 2 } })
      await page.locator('input').first().pressSequentially('Jam')
      await page.selectOption('select', '2')
      await page.getByText('Urgent').click()
      await page.fill('textarea', 'Tray two')
      await page.click('button')
      await page.waitForSelector('h1')
    }
    await recordInBrowser({ url: app.url, out, db, settleS: 0, params: { details: 'Tray two' }, drive })

    const recording = await loadRecording(out)
    expect(recording.events.map(({ kind, param }) => (param ? `${kind} ${param}` : kind)).join(', ')).toBe(
      'type, type p, key, navigate, click, click, type subject, select_option level, click, type details, click',
    )
    expect(recording.meta).toMatchObject({
      params: { subject: 'Jam', level: '2', details: 'Tray two' },
      secretParams: ['p'],
    })
    expect(recording.database.period.changes.map(({ table }) => table)).toEqual(['ticket'])
    expect(
      readdirSync(out)
        .map((name) => readFileSync(join(out, name), 'utf8'))
        .join(),
    ).not.toMatch(/pw(!|%21)1|5f2b8c1d/)

    const bundle = compile(recording)
    const contract = parseContract(
      `verifier: {kind: database, url: "${db}"}
effects:
  - {kind: record_written, table: ticket, count_new_only: true, timeout_s: 0.1,
     match: {subject: {param: subject}, level: {param: level}, urgent: "on", text: {param: details}}}
frame: {database: {settle_s: 0.05}}`,
      { file: 'verify.yaml', env: {} },
    )
    const options = {
      contract,
      params: { subject: 'Toner', level: '1', details: 'Floor three' },
      timeoutS: 30,
    }
    await expect(replayBundle(bundle, { ...options, env: {} })).rejects.toMatchObject({
      hint: 'Set OPENADAPT_FLOW_SECRET_P.',
    })
    // The row that signing in adds would refute, had the window opened before it.
    const env = { OPENADAPT_FLOW_SECRET_P: 'pw!1' }
    expect(await replayBundle(bundle, { ...options, env })).toMatchObject({
      reportedDone: true,
      result: { verdict: 'CONFIRMED' },
    })

    const unasked = { ...bundle, steps: bundle.steps.map((step) => ({ ...step, dialog: undefined })) }
    expect(await replayBundle(unasked, { ...options, env })).toMatchObject({
      halted: expect.stringContaining('asked a question'),
      result: { outcome: 'halted_before_effect' },
    })
  })

  test('a page in which nothing is saved gives no recording', { timeout: 60_000 }, async () => {
    const [app, dir] = [await server(), project()]
    await expect(recordInBrowser({ url: app.url, out: join(dir, 'rec'), drive() {} })).rejects.toMatchObject({
      code: 'no-write',
    })
    expect(readdirSync(dir)).toEqual([])
  })
})

test('a missing browser is refused', async () => {
  const cwd = project()
  const env = { READBACK_CHROMIUM: join(cwd, 'none') }
  const { code, stderr } = await readback(
    ['record', '--out', 'rec', '--browser', 'http://127.0.0.1:1', '--', 'true'],
    { cwd, env },
  )
  expect([code, stderr]).toEqual([2, expect.stringContaining('READBACK_CHROMIUM')])
})

test.skipIf(process.platform !== 'linux')(
  'with no display and no driver, the way forward is named',
  async () => {
    onTestFinished(() => void vi.unstubAllEnvs())
    vi.stubEnv('DISPLAY', '').stubEnv('WAYLAND_DISPLAY', '')
    await expect(recordInBrowser({ url: 'http://127.0.0.1:1', out: project() })).rejects.toMatchObject({
      code: 'no-display',
    })
  },
)
