import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { shopProject } from '../cli/shop-project.js'
import { readback } from '../support/cli.js'
import { httpServer } from '../support/http.js'
import { DAMAGE, ORDER, orderContract } from '../monitor/shop.js'

const FLAGS = ['--actor', '7', '--junit', 'out/junit.xml']
const xmlIn = (cwd) => readFileSync(join(cwd, 'out/junit.xml'), 'utf8')

test('verify-run writes each verdict as JUnit XML, and a refused run leaves none', async () => {
  const { db, cwd, save, verifyRun } = await shopProject({}, { 'gone.yaml': orderContract('sqlite:gone.db') })
  expect((await verifyRun(...FLAGS, ...save(ORDER))).code).toBe(0)
  expect(xmlIn(cwd)).toContain('tests="1" failures="0" errors="0"')

  await db.exec('DELETE FROM orders')
  expect((await verifyRun(...FLAGS, ...save(`${ORDER}; ${DAMAGE}`))).code).toBe(1)
  expect(xmlIn(cwd)).toMatch(/<failure message="[^"]*staff/)
  expect(xmlIn(cwd)).not.toMatch(/walrus|zebra/)

  expect((await verifyRun(...FLAGS, '--verify', 'gone.yaml', ...save(ORDER))).code).toBe(3)
  expect(xmlIn(cwd)).toContain('failures="0" errors="1"')

  expect((await verifyRun(...FLAGS, '--verify', 'absent.yaml', ...save(ORDER))).code).toBe(2)
  expect(existsSync(join(cwd, 'out/junit.xml'))).toBe(false)
})

test('a file that cannot be written is refused before the write', async () => {
  const { db, save, verifyRun } = await shopProject()
  const run = await verifyRun('--actor', '7', '--junit', 'params.json/junit.xml', ...save(ORDER))
  expect([run.code, await db.query('SELECT * FROM orders')]).toEqual([2, []])
})

test('shadow writes a case for each write, and an error if it saw none', async () => {
  const config = "{quiet_s: 0.05, hold_ms: 60000, routes: [{write: 'POST /orders', contract: verify.yaml}]}"
  const { db, cwd } = await shopProject({}, { 'shadow.yaml': config })
  const app = await httpServer(() => db.exec(ORDER).then(() => ({})))
  const shadow = (script) =>
    readback(
      [
        'shadow',
        '--config',
        'shadow.yaml',
        '--upstream',
        app.url,
        ...FLAGS,
        '--',
        process.execPath,
        '-e',
        script,
      ],
      { cwd },
    )
  await shadow(`fetch(process.env.READBACK_PROXY_URL + '/orders',
    { method: 'POST', body: new URLSearchParams({ ref: 'ref-other' }) })`)
  expect(xmlIn(cwd)).toMatch(/tests="1" failures="1".*name="#1 POST \/orders.*<failure /s)
  await shadow('')
  expect(xmlIn(cwd)).toContain('<error message="no write came through the proxy"')
})
