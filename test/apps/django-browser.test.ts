import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { startApp } from '../../scripts/trials/app.js'
import { withSql } from '../../scripts/trials/sql.js'
import { project, readback, root } from '../support/cli.js'
import { available } from '../support/needs.js'

const CLERK = 7
const ALICE = '2'

test.runIf(available('django') && available('chromium'))(
  'a Django admin save is recorded in Chromium, scaffolded, approved, replayed with new values and CONFIRMED',
  { timeout: 480_000 },
  async () => {
    const app = await startApp('django')
    onTestFinished(app.stop)
    const cwd = project()
    const env = { OPENADAPT_FLOW_SECRET_PASSWORD: 'throwaway-pass-1' }
    const run = async (code, ...args) => {
      const result = await readback(args, { cwd, env })
      expect(result.code, result.stdout + result.stderr).toBe(code)
      return result
    }
    const clerk = () => withSql(app.dbUrl, (sql) => sql.row('auth_user', { id: CLERK }))
    const values = [`user_id=${CLERK}`, 'first_name=Zoë', "last_name=O'Neil"].flatMap((one) => [
      '--param',
      one,
    ])
    const flags = ['--actor', ALICE, '--timeout-s', '120', '--json', ...values]
    const replay = (code, contract) => run(code, 'replay', 'bundle', '--verify', contract, ...flags)
    const browser = ['--browser', `${app.url}/admin/auth/user/${CLERK}/change/`]
    const driver = [process.execPath, join(root, 'test/apps/drive-django.js')]

    await run(0, 'record', '--out', 'rec', '--db', app.dbUrl, '--actor', ALICE, ...browser, '--', ...driver)
    await run(1, 'scaffold-verifier', 'rec')
    await run(0, 'compile', 'rec', '--out', 'bundle')

    const draft = 'rec/record_check.proposed.yaml'
    const refused = await replay(2, draft)
    expect(refused.stdout + refused.stderr).toContain('this check is a draft')
    expect(await clerk()).toMatchObject({ first_name: 'First recorded', last_name: 'Last recorded' })

    // One recording cannot show that these two are constants.
    const accepted = 'accepted: [auth_user.date_joined, django_admin_log.change_message]'
    const approved = readFileSync(join(cwd, draft), 'utf8')
      .replace('accepted: []', accepted)
      .replace(/^ +needs_operator_confirmation:.*\n/gm, '')
    writeFileSync(join(cwd, 'verify.yaml'), approved)
    const replayed = await replay(0, 'verify.yaml')

    expect(replayed.json()).toMatchObject({ verdict: 'CONFIRMED', by: 'dom', reported_done: true })
    expect(await clerk()).toMatchObject({ first_name: 'Zoë', last_name: "O'Neil" })
  },
)
