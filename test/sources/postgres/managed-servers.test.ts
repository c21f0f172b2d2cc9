import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test } from 'vitest'
import { doctorReport } from '../../../src/sources/doctor-text.js'
import { diagnoseDatabase } from '../../../src/sources/open-database.js'
import { root } from '../../support/cli.js'
import { database, ownServer } from '../../support/databases.js'
import { available } from '../../support/needs.js'
import { brief, watchOn } from '../shared/watching.js'

const table = 'CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1), (2, 2);'
const eventually = (ask) => expect.poll(ask, { timeout: 60_000 })
const own = async (...settings) =>
  database(
    'postgres',
    table,
    (
      await ownServer(
        'postgres',
        settings.flatMap((one) => ['-c', one]),
      )
    ).url,
  )
const slots = (app) => app.query('SELECT confirmed_flush_lsn FROM pg_replication_slots')
const WAITING = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"

async function standbyNames(app, names) {
  await app.exec(`ALTER SYSTEM SET synchronous_standby_names = '${names}'`)
  await app.exec('SELECT pg_reload_conf()')
}

describe.runIf(available('postgres-server'))('PostgreSQL on a managed server', () => {
  test.each(['on', 'remote_write'])(
    "Patroni's strict mode still stops a commit, with synchronous_commit = %s",
    async (mode) => {
      const app = await own('synchronous_commit=local')
      await standbyNames(app, 'dead')
      const { watch } = await watchOn(app, { method: 'log' })
      const writer = await app.connect()
      const commit = writer.exec(`SET synchronous_commit = ${mode}; DELETE FROM t WHERE id = 1`)
      await eventually(() => app.query(`SELECT ${WAITING}`)).toHaveLength(1)
      const [{ lsn }] = await app.query('SELECT pg_current_wal_lsn() AS lsn')
      await sleep(2500)
      expect(
        await app.query(`SELECT FROM pg_replication_slots WHERE confirmed_flush_lsn >= '${lsn}'`),
      ).toEqual([])
      expect(await app.query('SELECT flush_lsn FROM pg_stat_replication')).toEqual([{ flush_lsn: null }])

      await standbyNames(app, '*')
      await eventually(() => slots(app)).toEqual([])
      expect(brief(await watch.next())).toEqual([])
      await sleep(1500)
      expect(await app.query(`SELECT pg_cancel_backend(pid) ${WAITING}`)).toHaveLength(1)
      await commit
      expect(brief(await watch.next())).toEqual(['t removed'])
    },
  )

  test('a paused readback loses its slot, though wal_sender_timeout is 0', async () => {
    const app = await own('wal_sender_timeout=0')
    const script = `const { openDatabase } = await import(process.argv[1])
      await (await openDatabase({ url: process.argv[2] }, { method: 'log' })).watch()
      console.log('open'); process.stdin.resume()`
    const library = join(root, 'dist/sources/open-database.js')
    const child = spawn(process.execPath, ['--input-type=module', '-e', script, library, app.url])
    onTestFinished(() => void child.kill('SIGKILL'))
    await once(child.stdout, 'data')
    child.kill('SIGSTOP')
    expect(await slots(app)).toHaveLength(1)
    await eventually(() => slots(app)).toEqual([])
  })

  test('where functions are refused, as on Aurora, doctor says so and auto takes what works', async () => {
    const app = await own()
    await app.exec('CREATE ROLE rds_replication')
    const refuse = (...names) => app.exec(`REVOKE EXECUTE ON FUNCTION ${names.join()} FROM PUBLIC`)
    const doctor = async () => doctorReport(await diagnoseDatabase({ url: app.readerUrl }))
    const lacking = async () => (await doctor()).methods[0].missing
    const used = async () => {
      const period = await (await watchOn(app, { method: 'auto' })).after(
        'UPDATE t SET v = v + 1 WHERE id = 1',
      )
      expect([brief(period), period.gaps]).toEqual([['t changed v'], []])
      return [period.method.name, (await doctor()).auto]
    }
    expect(await lacking()).toMatchObject([{ fix: [`GRANT rds_replication TO ${app.reader};`] }])
    await app.exec(`GRANT rds_replication TO ${app.reader}`)
    expect(await lacking()).toEqual([])

    await refuse('pg_current_wal_insert_lsn', 'pg_current_wal_flush_lsn', 'pg_current_wal_lsn')
    expect(await lacking()).toMatchObject([{ problem: expect.stringMatching(/refuses.*WAL/) }])
    expect(await used()).toEqual(['xmin', 'xmin'])
    await refuse('pg_current_snapshot', 'pg_stat_get_bgwriter_stat_reset_time')
    expect(await used()).toEqual(['scan', 'scan'])
  })
})
