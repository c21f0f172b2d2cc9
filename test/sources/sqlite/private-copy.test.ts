import { fork, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished, test } from 'vitest'
import { openDatabase } from '../../../src/sources/open-database.js'
import { privateCopy } from '../../../src/sources/sqlite/private-copy.js'
import { refusesReader } from '../../../src/sources/sqlite/writer-lock.js'
import { root } from '../../support/cli.js'
import { brief, watchOn } from '../shared/watching.js'
import { app, listing } from './app.js'

const methods = ['scan', 'log']

function inAnotherProcess(file, program) {
  const open = `const db = new (require('better-sqlite3'))(${JSON.stringify(file)}, { timeout: 0 });`
  return spawnSync(process.execPath, ['-e', open + program], { cwd: root, encoding: 'utf8' })
}

test.each([
  ['PRAGMA journal_mode = DELETE', ''],
  ['PRAGMA journal_mode = TRUNCATE', ''],
  ['PRAGMA journal_mode = PERSIST', ''],
  ['PRAGMA journal_mode = MEMORY', ''],
  ['PRAGMA locking_mode = EXCLUSIVE', ''],
  ['PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 100', ''],
  ['PRAGMA journal_mode = WAL', 'truncate'],
  ['PRAGMA journal_mode = WAL', 'reconnect'],
])('%s %s: a busy writer never fails, and no snapshot is torn', async (pragmas, style) => {
  const { file, db, readerUrl } = app()
  db.close()
  const writer = fork(join(import.meta.dirname, 'writer.mjs'), [file, pragmas, style], { execArgv: [] })
  onTestFinished(() => writer.kill())
  const exit = once(writer, 'exit')
  await once(writer, 'message')
  const source = await openDatabase({ url: readerUrl })
  const { watch } = await watchOn({ readerUrl }, { method: 'log' })
  const states = new Set()
  for (let copies = 0; (copies < 10 || states.size < 6) && writer.exitCode === null; copies++) {
    const snapshot = await source.snapshot()
    const values = []
    for await (const rows of snapshot.rows(snapshot.tables[0])) values.push(...rows.map(({ v }) => v.num))
    await snapshot.close()
    expect(values).toEqual(Array(300).fill(values[0]))
    expect(values[0]).not.toBe('-1')
    states.add(values[0])
    const { changes, gaps } = await watch.next()
    const seen = changes.map(({ after }) => after.v.num)
    expect([gaps, seen]).toEqual([[], Array(seen.length && 300).fill(seen[0])])
    expect(seen[0]).not.toBe('-1')
  }
  writer.send('stop')
  expect(await exit).toEqual([0, null])
})

test.each(methods)(
  '%s: commits that are only in the log are seen, in a reused log too, and the files are left alone',
  async (method) => {
    const { file, db, ...place } = app('PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0')
    const { watch, after } = await watchOn(place, { method })
    expect(brief(await after(`INSERT INTO t VALUES (301, 0, '')`))).toEqual(['t added'])
    db.pragma('wal_checkpoint(RESTART)')
    expect(brief(await after('UPDATE t SET v = 1 WHERE id = 1'))).toEqual(['t changed v'])
    const { size } = statSync(`${file}-wal`)
    expect(brief(await after('UPDATE t SET v = 1 WHERE id = 2'))).toEqual(['t changed v'])
    expect(statSync(`${file}-wal`).size).toBe(size)
    expect(brief(await after('BEGIN; UPDATE t SET v = 9'))).toEqual([])
    db.exec('ROLLBACK')
    for (const step of [() => {}, () => db.close()]) {
      step()
      const files = listing(file)
      expect(brief(await watch.next())).toEqual([])
      expect(listing(file)).toEqual(files)
    }
  },
)

test.each(['PASSIVE', 'RESTART', 'TRUNCATE'])('a %s checkpoint in mid-copy tears nothing', async (mode) => {
  const { file, db } = app('PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0')
  db.exec(
    `UPDATE t SET pad = printf('%.9000c', 'x'); PRAGMA wal_checkpoint(TRUNCATE); UPDATE t SET v = 1 WHERE id = 1`,
  )
  // After a pause, the copy yields to the event loop at its first megabyte.
  await new Promise((resolve) => setTimeout(resolve, 25))
  setImmediate(() => {
    db.exec(`UPDATE t SET v = 2; PRAGMA wal_checkpoint(${mode})`)
    if (mode !== 'PASSIVE') db.exec('CREATE TABLE later (v)')
  })
  const copy = await privateCopy(file)
  onTestFinished(copy.remove)
  const opened = new Sqlite(copy.file)
  expect(opened.prepare('SELECT DISTINCT v FROM t').pluck().all()).toEqual([2])
  opened.close()
})

test.each(methods)("%s: the locks of this process's own connection survive", async (method) => {
  const { file, db, ...place } = app()
  db.exec('BEGIN IMMEDIATE')
  const { watch } = await watchOn(place, { method })
  await watch.next()
  await watch.close()
  expect(inAnotherProcess(file, `db.exec('BEGIN IMMEDIATE')`).stderr).toContain('database is locked')
})

test.each([
  ['DELETE', 'a write is under way'],
  ['MEMORY', 'a writer holds it locked'],
])('in %s mode, half-written pages are never copied, even beside an old journal', async (mode, why) => {
  const { file, db } = app(`PRAGMA journal_mode = ${mode}`)
  writeFileSync(`${file}-journal`, '')
  await new Promise((resolve) => setTimeout(resolve, 25))
  db.exec('BEGIN; UPDATE t SET v = -1')
  await expect(privateCopy(file, 30)).rejects.toThrow(why)
  expect(await refusesReader(file)).toBe(true)
  db.exec('ROLLBACK')
  expect(await refusesReader(file)).toBe(false)
  const copy = await privateCopy(file)
  expect([statSync(copy.file).mode & 0o777, statSync(dirname(copy.file)).mode & 0o777]).toEqual([
    0o600, 0o700,
  ])
  copy.remove()
})

test('a journal left by a crash is reported, and left for the app', async () => {
  const { file, db } = app()
  db.close()
  inAnotherProcess(
    file,
    `db.exec('PRAGMA cache_size = 5; BEGIN; UPDATE t SET v = -1'); process.kill(process.pid, 9)`,
  )
  const files = listing(file)
  await expect(privateCopy(file, 30)).rejects.toThrow('a crash left a journal')
  expect(listing(file)).toEqual(files)
})

test.each(methods)(
  '%s: a file that goes missing is unreadable, the next period covers the time, and a new file is a gap',
  async (method) => {
    const { file, db, ...place } = app()
    const { watch } = await watchOn(place, { method })
    db.exec('DELETE FROM t WHERE id = 1').close()
    renameSync(file, `${file}.away`)
    await expect(watch.next()).rejects.toMatchObject({
      name: 'UnreadableError',
      message: `there is no database at ${file}`,
    })
    expect(readdirSync(dirname(file))).toEqual(['app.db.away'])
    renameSync(`${file}.away`, file)
    expect(brief(await watch.next())).toEqual(['t removed'])
    copyFileSync(file, `${file}.new`)
    renameSync(`${file}.new`, file)
    expect((await watch.next()).gaps).toEqual([
      { table: '*', code: 'file-replaced', reason: 'the database file was replaced by another' },
    ])
  },
)

test.each(methods)(
  '%s: a damaged table is a gap in both of its periods, and an encrypted file is unreadable',
  async (method) => {
    const { file, db, ...place } = app()
    db.exec('CREATE TABLE u (v)').close()
    const { watch } = await watchOn(place, { method })
    const whole = readFileSync(file)
    for (const bytes of [Buffer.from(whole).fill(0xff, 4096 * 20, 4096 * 21), whole]) {
      writeFileSync(file, bytes)
      expect(await watch.next()).toMatchObject({
        changes: [],
        gaps: [{ table: 't', code: 'unreadable', reason: 'the table is damaged (SQLITE_CORRUPT)' }],
      })
    }
    expect((await watch.next()).gaps).toEqual([])
    writeFileSync(
      file,
      whole.map((byte) => byte ^ 0x5a),
    )
    await expect(watch.next()).rejects.toThrow('is not a SQLite database, or is encrypted')
  },
)
