import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { parseContract } from '../../../src/contract/parse-contract.js'
import { diagnoseDatabase } from '../../../src/sources/open-database.js'
import * as yielding from '../../../src/sources/scan/yield-to-event-loop.js'
import { verify } from '../../../src/monitor/verify.js'
import { project, root } from '../../support/cli.js'
import { dice } from '../differential/dice.js'
import { brief, num, series, sourceOf, watchOn } from '../shared/watching.js'
import { app, besideScan, JOURNAL, told, WAL } from './app.js'

describe.each([WAL, JOURNAL])('%s', (mode) => {
  test('an overflow page changes without its leaf', async () => {
    const place = app(`${mode}; CREATE TABLE w (k PRIMARY KEY, body) WITHOUT ROWID`)
    const body = (last) => `printf('%.20000c', 'x') || '${last}'`
    place.exec(`UPDATE t SET pad = ${body('a')} WHERE id IN (7, 8); INSERT INTO w VALUES (1, ${body('a')})`)
    const { after } = await besideScan(place)
    expect(brief(await after(`UPDATE t SET pad = ${body('b')} WHERE id = 7`))).toEqual(['t changed pad'])
    expect(brief(await after(`UPDATE w SET body = ${body('b')}`))).toEqual(['w changed body'])
  })

  test('pages are freed without being rewritten, and pass to another table', async () => {
    const { after } = await besideScan(app(`${mode}; PRAGMA secure_delete = OFF; CREATE TABLE u (a, b, c)`))
    expect((await after('DELETE FROM t WHERE id BETWEEN 50 AND 149')).changes).toHaveLength(100)
    expect((await after('INSERT INTO u SELECT * FROM t; DELETE FROM t')).changes).toHaveLength(400)
    expect((await after('INSERT INTO t SELECT * FROM u WHERE a < 9; DELETE FROM u')).changes).toHaveLength(
      208,
    )
  })

  test('a schema change or a VACUUM is scanned, and the pages serve again afterwards', async () => {
    const place = app(`${mode}; CREATE TABLE u (v); INSERT INTO u VALUES (1), (2), (3)`)
    const { after } = await besideScan(place)
    const vacuumed = await after('DELETE FROM u WHERE v = 1; VACUUM', 'scan')
    expect([brief(vacuumed), vacuumed.method.whyNotFaster]).toEqual([
      ['u removed'],
      expect.stringMatching(/vacuum/),
    ])
    await after('ALTER TABLE t ADD more DEFAULT 1; UPDATE t SET v = 1 WHERE id = 9', 'scan')
    expect(brief(await after('UPDATE t SET more = 2 WHERE id = 9'))).toEqual(['t changed more'])
    place.db.unsafeMode()
    const edit = `UPDATE sqlite_master SET sql = replace(sql, 'DEFAULT 1', 'DEFAULT 3') WHERE name = 't'`
    const unannounced = await after(`PRAGMA writable_schema = ON; ${edit}`, 'scan')
    expect(unannounced.changes).toHaveLength(299)
  })

  test('extreme rowids, and columns that take the names of the rowid', async () => {
    const { after } = await besideScan(
      app(`${mode}; CREATE TABLE one (RowId, v); CREATE TABLE every (rowid, _rowid_, oid)`),
    )
    const ids = ['-9223372036854775808', '-1', '562949953421312', '9007199254740993', '9223372036854775807']
    await after(`INSERT INTO t (id) VALUES ${ids.map((id) => `(${id})`)}, (9007199254740992)`)
    const { changes } = await after(`UPDATE t SET v = CAST(x'ff' AS TEXT) WHERE id IN (${ids})`)
    expect(changes.map(({ key }) => key.id.num).sort()).toEqual(ids.toSorted())
    await after('INSERT INTO one VALUES (7, 7), (7, 7); INSERT INTO every VALUES (7, 8, 9)')
    expect((await after('UPDATE one SET v = 8; UPDATE every SET oid = 1')).changes).toHaveLength(6)
  })

  test.each([512, 4096, 65_536])('random writes on pages of %i bytes, with auto_vacuum', async (size) => {
    const encoding = size === 4096 ? `PRAGMA encoding = 'UTF-16le';` : ''
    const { after } = await besideScan(
      app(
        `PRAGMA page_size = ${size}; ${encoding} PRAGMA auto_vacuum = FULL; ${mode}; CREATE TABLE u (v, pad)`,
      ),
    )
    const roll = dice(size)
    const write = () => {
      const [table, id, length] = [roll.pick(['t', 'u']), roll.below(300), roll.below(2 * size)]
      const some = `WHERE rowid BETWEEN ${id} AND ${id + roll.below(size > 4096 ? 3 : 30)}`
      const pad = `printf('%.${length}c', 'y') || ${roll.below(9)}`
      return roll.pick([
        `DELETE FROM ${table} ${some}`,
        `UPDATE ${table} SET pad = ${pad} ${some}`,
        `REPLACE INTO ${table} (rowid, pad) SELECT ${id} + n, ${pad} FROM ${series('sqlite', 3)}`,
      ])
    }
    for (let window = 0; window < 10; window++) await after(`${write()}; ${write()}; ${write()}`)
  })

  test('watches of one database each keep their own snapshot, in any order', async () => {
    const place = app(`PRAGMA auto_vacuum = FULL; ${mode}`)
    const [source, oracle] = [await sourceOf(place, 'auto'), await sourceOf(place, 'scan')]
    const open = async () => [await source.watch(), await oracle.watch()]
    const pairs = [await open(), await open(), await open()]
    const roll = dice(6)
    for (let step = 0; step < 30; step++) {
      const id = roll.below(300)
      place.exec(
        roll.pick([
          `UPDATE t SET v = ${step} WHERE id % 50 = ${id % 50}`,
          `DELETE FROM t WHERE id BETWEEN ${id} AND ${id + 20}`,
          `INSERT INTO t (v, pad) SELECT ${step}, zeroblob(3000) FROM ${series('sqlite', 5)}`,
          roll.pick([`CREATE TABLE u${step} AS SELECT 1 AS v`, 'PRAGMA wal_checkpoint(TRUNCATE)']),
        ]),
      )
      const [watch, scan] = roll.pick(pairs)
      expect(told(await watch.next())).toEqual(told(await scan.next()))
      const read = { table: 't', where: { v: [String(step), String(step - 1)] } }
      const reads = await Promise.all(roll.pick(pairs).map((one) => one.read(read)))
      expect(reads[0]).toEqual(reads[1])
    }
    for (const watch of pairs.flat()) await watch.close()
    expect(await pairs[0][0].read({ table: 't', where: {} })).toEqual({ gap: 'the window is closed' })
  })
})

test('an empty file gains tables, another page size and a log, and loses the log again', async () => {
  const file = join(project({ 'app.db': '' }), 'app.db')
  const exec = (sql) => new Sqlite(file).exec(`PRAGMA synchronous = OFF; ${sql}`).close()
  const { after } = await besideScan({ readerUrl: `sqlite:${file}`, exec })
  await after('')
  await after('CREATE TABLE t (v); INSERT INTO t VALUES (1)', 'scan')
  expect(brief(await after('INSERT INTO t VALUES (2); PRAGMA page_size = 512; VACUUM', 'scan'))).toEqual([
    't added',
  ])
  // Each connection is the last to close, and so takes the log away.
  for (const mode of ['WAL', 'WAL', 'DELETE']) {
    expect(brief(await after(`PRAGMA journal_mode = ${mode}; INSERT INTO t VALUES (3)`))).toEqual(['t added'])
    expect(existsSync(`${file}-wal`)).toBe(false)
  }
})

test('a write is seen though the change counter and the size stand still', async () => {
  const place = app('PRAGMA locking_mode = EXCLUSIVE')
  const { after } = await besideScan(place)
  const counter = () => spawnSync('od', ['-j24', '-N8', place.file], { encoding: 'utf8' }).stdout
  const before = counter()
  for (const v of [2, 3, 4])
    expect(brief(await after(`UPDATE t SET v = ${v} WHERE id = 1`))).toEqual(['t changed v'])
  expect(counter()).toBe(before)
})

test('an open watch holds up no checkpoint and no change of mode, and loses no commit to a reset', async () => {
  const { db, ...place } = app(WAL)
  const { after } = await besideScan(place)
  db.exec('PRAGMA busy_timeout = 0; UPDATE t SET v = 1 WHERE id = 1')
  expect(db.pragma('wal_checkpoint(TRUNCATE)')).toMatchObject([{ busy: 0 }])
  expect((await after('UPDATE t SET v = 1 WHERE id = 300')).changes).toHaveLength(2)
  expect(db.pragma('journal_mode = DELETE', { simple: true })).toBe('delete')
})

test('frames of a transaction that is rolled back are overwritten by the next', async () => {
  const { after } = await besideScan(app(WAL))
  expect((await after('BEGIN; UPDATE t SET v = -1')).changes).toEqual([])
  expect(brief(await after('ROLLBACK; UPDATE t SET v = 5 WHERE id = 200'))).toEqual(['t changed v'])
})

test.each(['PASSIVE', 'RESTART', 'TRUNCATE'])(
  'a %s checkpoint in mid-compare tears nothing',
  async (mode) => {
    const { db, ...place } = app(WAL)
    db.exec(`UPDATE t SET pad = printf('%.9000c', 'x')`)
    const { watch } = await watchOn(place, { method: 'log' })
    db.exec('PRAGMA wal_checkpoint(TRUNCATE); UPDATE t SET v = 2 WHERE id = 1')
    // The compare then yields to the event loop at every chunk.
    const yields = vi.spyOn(yielding, 'yieldToEventLoop').mockImplementation(() => new Promise(setImmediate))
    onTestFinished(() => yields.mockRestore())
    const afterYields = (left) => {
      if (left > 0) return void setImmediate(afterYields, left - 1)
      db.exec(`UPDATE t SET v = 2; PRAGMA wal_checkpoint(${mode}); CREATE TABLE later (v)`)
    }
    afterYields(6)
    const period = await watch.next()
    expect(period.changes.map(({ after }) => after.v)).toEqual(Array(300).fill(num(2)))
  },
)

test('a write that is only in the log is confirmed, and a stray one in a reused log refutes', async () => {
  const { db, file, readerUrl } = app(WAL)
  const contract = parseContract(
    `verifier: {kind: database, url: ${JSON.stringify(readerUrl)}, method: log}
effects: [{kind: record_written, table: t, count_new_only: true, match: {v: {param: v}}}]
frame: {database: {settle_s: 0}}`,
    { file: 'verify.yaml', env: {} },
  )
  const check = (v, stray = '') =>
    verify(contract, { params: { v } }, () => db.exec(`INSERT INTO t (v) VALUES ('${v}'); ${stray}`))
  expect(await check('a')).toMatchObject({ verdict: 'CONFIRMED', method: { name: 'mirror' } })
  db.exec('PRAGMA wal_checkpoint(RESTART); UPDATE t SET v = 1 WHERE id = 1')
  const log = () => [statSync(`${file}-wal`).size, readFileSync(`${file}-wal`).subarray(0, 32)]
  const before = log()
  expect(await check('b', 'UPDATE t SET v = 1 WHERE id = 2')).toMatchObject({ verdict: 'REFUTED' })
  expect(log()).toEqual(before)
})

test('the mirror is private, goes at close, and outlives a kill only until the next start', () => {
  const { file } = app(WAL)
  const tmp = project()
  const run = (then) => {
    const program = join(project(), 'run.mjs')
    writeFileSync(
      program,
      `import { connect } from ${JSON.stringify(join(root, 'dist/monitor/connect.js'))}
       const db = await connect(${JSON.stringify(file)}); await db.diff(() => {}); ${then}
       process.kill(process.pid, 'SIGKILL')`,
    )
    expect(spawnSync(process.execPath, [program], { env: { ...process.env, TMPDIR: tmp } }).signal).toBe(
      'SIGKILL',
    )
    return readdirSync(tmp, { recursive: true })
  }
  const left = run('')
  expect(left).toContainEqual(expect.stringMatching(/mirror\.db$/))
  expect(left.filter((name) => statSync(join(tmp, name)).mode & 0o077)).toEqual([])
  expect(run('await db.close()')).toEqual([])
})

test('doctor names the mirror, and what a log would gain', async () => {
  const methods = async (mode) => (await diagnoseDatabase({ url: app(mode).readerUrl })).methods
  expect(await methods(WAL)).toMatchObject([{ name: 'mirror', missing: [] }])
  expect((await methods(JOURNAL))[0].summary).toContain('journal_mode = WAL')
})
