import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { project, readback } from '../support/cli.js'
import { engines } from '../support/databases.js'
import { yamlOf } from './check.js'
import { clinic, noteWritten, SAVE } from './clinic.js'

/** The two steps of `verify-run`, in a folder of their own. */
function steps(contract, env) {
  const cwd = project({ 'verify.yaml': yamlOf(contract) })
  const run = (flag, { body = 'calm', ...options } = {}) => {
    const params = ['--param', 'patient=1', '--param', `body=${body}`]
    const args = ['verify-run', '--verify', 'verify.yaml', ...params, flag, 'baseline.json', '--json']
    return readback(args, { cwd, env, ...options })
  }
  return {
    capture: async () => expect(await run('--capture-baseline')).toMatchObject({ code: 0 }),
    judge: (options) => run('--baseline', options),
  }
}

function expectVerified(run) {
  expect(run, run.stdout + run.stderr).toMatchObject({ code: 0 })
  expect(run.json().verdict).toBe('CONFIRMED')
}

function expectRefused(run, cause) {
  expect(run.code, run.stdout + run.stderr).toBe(2)
  expect(run.stdout + run.stderr).toMatch(cause)
}

test('a baseline is used a second time', async () => {
  const app = await clinic('sqlite')
  const { capture, judge } = steps(app.contract())
  await capture()
  await app.exec(SAVE)
  expectVerified(await judge())
  expectRefused(await judge(), /used/)
})

test('the baseline is older than the window', async () => {
  const app = await clinic('sqlite')
  const { capture, judge } = steps(app.contract({ max_execution_window_s: 1 }))
  await capture()
  await app.exec(SAVE)
  await sleep(1100)
  const run = await judge()
  expect(run.code).toBe(3)
  expect(run.json().verdict).toBe('INDETERMINATE')
  expect(run.json().reasons.join()).toMatch(/max_execution_window_s|too old|older/)
})

test('the baseline belongs to another run, or to another database', async () => {
  const [app, decoy] = [await clinic('sqlite'), await clinic('sqlite')]
  const verifier = { kind: 'database', url: '${CLINIC_DB}' }
  const { capture, judge } = steps(app.contract({ verifier }), { CLINIC_DB: app.url })
  await capture()
  await Promise.all([app.exec(SAVE), decoy.exec(SAVE)])
  expectRefused(await judge({ body: 'pale' }), /param/)
  expectRefused(await judge({ env: { CLINIC_DB: decoy.url } }), /database|contract/)
  expectVerified(await judge())
})

test.each(engines)("on %s: decimals and dates come through the baseline's JSON unchanged", async (engine) => {
  const time = { sqlite: 'TEXT', postgres: 'TIMESTAMPTZ', mysql: 'DATETIME(6)' }[engine]
  const columns = `price DECIMAL(30, 10), big BIGINT, ratio DOUBLE PRECISION, born DATE, due ${time}`
  const values = "12345678901234567890.10, 9007199254740993, 0.1, '1980-02-29', '2026-03-29 01:30:00.000100'"
  const app = await clinic(
    engine,
    `CREATE TABLE fees (id INTEGER PRIMARY KEY, state TEXT, ${columns});
     CREATE TABLE old_fees (id INTEGER PRIMARY KEY, ${columns});
     INSERT INTO fees VALUES (1, 'open', ${values}), (2, 'open', ${values});
     INSERT INTO old_fees VALUES (1, ${values})`,
  )
  const paid = { kind: 'record_updated', table: 'fees', match: { id: '1' }, columns: { state: 'paid' } }
  const { capture, judge } = steps(app.contract({ effects: [noteWritten, paid] }))
  await capture()
  await app.exec(`${SAVE} UPDATE fees SET state = 'paid' WHERE id = 1`)
  expectVerified(await judge())
})
