import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Log } from '../../../src/sources/mysql/binlog/log.js'
import { Footprint } from '../../../src/sources/mysql/binlog/footprint.js'
import { MysqlConnection } from '../../../src/sources/mysql/connection.js'
import { resumeBaseline } from '../../../src/sources/saved/resume-baseline.js'
import { saveBaseline } from '../../../src/sources/saved/save-baseline.js'
import { project } from '../../support/cli.js'
import { database } from '../../support/databases.js'
import { onMariaDb } from '../../support/mysql-flavors.js'
import { available } from '../../support/needs.js'
import { brief, history, num, sourceOf, watchOn } from '../shared/watching.js'
import { logged } from './logged.js'

const tables = (engine) => `CREATE TABLE pages (id int PRIMARY KEY); ${onMariaDb('CREATE SEQUENCE ticket;')}
  CREATE TABLE words (page int, word varchar(9)) ENGINE=${engine}; INSERT INTO words VALUES (1, 'a'), (1, 'a'), (2, 'b')`
const isCopying = (sql) => sql.startsWith('SELECT `page`')

function spyOn(type, method) {
  const spy = vi.spyOn(type.prototype, method)
  onTestFinished(() => spy.mockRestore())
  return spy
}

describe.runIf(available('mysql')).each(['MyISAM', 'MEMORY', ...onMariaDb(['Aria'])])(
  'a table of %s',
  (engine) => {
    test('gives its changes, among them those that a rollback cannot undo', async () => {
      const { like } = await logged(tables(engine))
      const edit = await like(
        "INSERT INTO pages VALUES (1); UPDATE words SET word = 'c' WHERE page = 1 LIMIT 1",
      )
      expect(brief(edit)).toEqual(['pages added', 'words added', 'words removed'])
      expect(
        brief(await like('BEGIN; DELETE FROM pages; DELETE FROM words WHERE page = 2; ROLLBACK')),
      ).toEqual(['words removed'])
      expect(brief(await like(`CREATE TABLE more ENGINE=${engine} SELECT 1 AS id`))).toEqual(['more added'])
      expect(brief(await like())).toEqual([])
    })

    test.each(['scan', 'log'])('answers a read by %s as of the last poll', async (method) => {
      const { app, watch } = await watchOn(await database('mysql', tables(engine)), { method })
      await app.exec('DELETE FROM words WHERE page = 2')
      const read = { table: 'words', where: { page: ['2'] } }
      expect(await watch.read(read)).toEqual({ rows: [{ page: num(2), word: 'b' }] })
      expect(brief(await watch.next())).toEqual(['words removed'])
      expect(await watch.read(read)).toEqual({ rows: [] })
    })

    test('is compared with a saved baseline', async () => {
      const app = await database('mysql', tables(engine))
      const file = join(project(), 'baseline')
      const options = { database: await sourceOf(app, 'scan'), binding: '', skipTables: [] }
      await saveBaseline(file, { ...options, keepValuesOf: [], maxRows: 100, surfaces: {} })
      await app.exec('DELETE FROM words WHERE page = 1 LIMIT 1')
      const { watch } = await resumeBaseline(file, { ...options, maxAgeS: 600 })
      onTestFinished(() => watch.close())
      const period = await watch.next()
      expect([brief(period), period.gaps]).toEqual([['words removed'], []])
    })

    test.each(['scan', 'log'])('is unlocked as soon as it has been read by %s', async (method) => {
      const { app, after } = await watchOn(await database('mysql', tables(engine)), { method })
      await after('DELETE FROM words WHERE page = 2')
      await app.exec('SET lock_wait_timeout = 0; LOCK TABLES words WRITE; UNLOCK TABLES')
      expect(brief(await after('DELETE FROM words LIMIT 1'))).toEqual(['words removed'])
    })
  },
)

describe.runIf(available('mysql'))('the copy of a table outside transactions', () => {
  const watching = async () => watchOn(await database('mysql', tables('MyISAM')), { method: 'log' })

  test('is not read again for a write to another table', async () => {
    const { after } = await watching()
    const stream = spyOn(MysqlConnection, 'stream')
    await after('REPLACE INTO pages VALUES (1)')
    expect(stream.mock.calls.flat().filter(isCopying)).toEqual([])
  })

  test('takes in an insert that was logged before readers saw it', async () => {
    const { after } = await watching()
    spyOn(Log, 'between').mockImplementationOnce(
      async (_from, _to, catalog) => new Footprint(catalog, 'nobody'),
    )
    expect(brief(await after("INSERT INTO words VALUES (3, 'c')"))).toEqual(['words added'])
  })

  test('is taken again with the snapshot if a write lands between the two', async () => {
    const { app, after, watch } = await watching()
    vi.useFakeTimers({ toFake: ['Date'] })
    onTestFinished(() => vi.useRealTimers())
    const { snapshotAt } = Log.prototype
    spyOn(Log, 'snapshotAt').mockImplementationOnce(async function (...args) {
      await app.exec("INSERT INTO pages VALUES (4); INSERT INTO words VALUES (4, 'd')")
      return snapshotAt.apply(this, args)
    })
    const period = await after("INSERT INTO words VALUES (3, 'c')")
    expect(history(period)).toEqual([['words +3,c'], ['pages +4'], ['words +4,d']])
    expect(brief(await watch.next())).toEqual([])
  })

  test('is not taken if writers would wait long for it', async () => {
    const { after } = await watching()
    const period = await after(
      `CREATE TABLE big (body longblob) ENGINE=MyISAM; SET sql_log_bin = 0;
      INSERT INTO big SELECT repeat('x', 1 << 20) FROM seq_1_to_65`,
    )
    expect(period.gaps).toMatchObject([{ table: 'big', code: 'no-snapshot' }])
  })

  test('is a gap on both sides of a poll at which a lock hid it', async () => {
    const { after } = await watching()
    const gaps = async (sql) => (await after(sql)).gaps.map(({ table }) => table)
    expect(await gaps('LOCK TABLES words WRITE; DELETE FROM words WHERE page = 2')).toEqual(['words'])
    expect(await gaps('UNLOCK TABLES')).toEqual(['words'])
    expect(brief(await after('DELETE FROM words LIMIT 1'))).toEqual(['words removed'])
  })
})
