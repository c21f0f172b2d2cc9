import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Log } from '../../../src/sources/mysql/binlog/log.js'
import { openDatabase } from '../../../src/sources/open-database.js'
import { BookmarkWatch } from '../../../src/sources/saved/bookmark-watch.js'
import { loadBaseline } from '../../../src/sources/saved/load-baseline.js'
import { resumeBaseline } from '../../../src/sources/saved/resume-baseline.js'
import { saveBaseline } from '../../../src/sources/saved/save-baseline.js'
import { crashableServer } from '../../faults/server-process.js'
import { project } from '../../support/cli.js'
import { database } from '../../support/databases.js'
import { available } from '../../support/needs.js'
import { inOrder } from '../../support/random-writes.js'
import { brief, sourceOf, watchOn } from '../shared/watching.js'

const tables = `CREATE TABLE big (id int AUTO_INCREMENT PRIMARY KEY, v varchar(20) CHARSET utf8mb4);
  INSERT INTO big SELECT seq, 'secret' FROM seq_1_to_5000;
  CREATE TABLE small (id int PRIMARY KEY, v int); INSERT INTO small VALUES (1, 1)`
const EDIT = "UPDATE big SET v = 'new' WHERE id = 1"

/** `across` saves a baseline, runs SQL or a function, and resumes as another process would. */
async function twoSteps(sql = tables, server = undefined) {
  const app = await database('mysql', sql, server?.url)
  await app.exec(`GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${app.reader}`)
  const file = join(project(), 'baseline.json')
  const options = async () => {
    const source = await openDatabase({ url: app.readerUrl })
    onTestFinished(() => source.close())
    return { database: source, binding: '', skipTables: [] }
  }
  const across = async (write) => {
    const first = await options()
    await saveBaseline(file, { ...first, keepValuesOf: ['big', 'small', 'child'], maxRows: 10, surfaces: {} })
    await first.database.close()
    await (typeof write === 'string' ? app.exec(write) : write())
    const { watch } = await resumeBaseline(file, { ...(await options()), maxAgeS: 600 })
    onTestFinished(() => watch.close())
    return watch
  }
  const once = async (write) => {
    const watch = await across(write)
    return watch.next().finally(() => watch.close())
  }
  const bookmarked = async () => {
    const { first } = await loadBaseline(file)
    first.spill.close()
    return first.bookmark?.tables
  }
  return { app, file, across, once, bookmarked }
}

const lost = (reason) => [{ table: 'big', code: 'not-in-baseline', reason: expect.stringMatching(reason) }]

describe.runIf(available('mysql-server'))('a baseline with a place in the binlog', () => {
  test('it holds no row of a large table, and gives what a scan gives', async () => {
    const { app, file, across, bookmarked } = await twoSteps()
    const scan = await watchOn(app)
    const watch =
      await across(`${EDIT}; UPDATE big SET v = NULL WHERE id IN (1, 2); DELETE FROM big WHERE id = 3;
      UPDATE big SET id = id + 1 WHERE id > 4997 ORDER BY id DESC; INSERT INTO big (v) VALUES ('a'), ('b');
      DELETE FROM big WHERE v = 'b'; REPLACE INTO big VALUES (4, 'secret'), (5, 'é'); UPDATE small SET v = 2`)
    expect(await bookmarked()).toEqual(['big'])
    expect(readFileSync(file).length).toBeLessThan(5000)
    const [period, truth] = [await watch.next(), await scan.watch.next()]
    expect(period).toMatchObject({
      method: { name: 'binlog' },
      gaps: [],
      structure: [],
      counters: truth.counters,
    })
    expect(inOrder(period.changes)).toEqual(inOrder(truth.changes))
    expect(period.changes).toHaveLength(8)
    expect((await watch.read({ table: 'big', where: { id: ['9'] } })).rows).toMatchObject([{ v: 'secret' }])
    await app.exec(`SET lock_wait_timeout = 15; LOCK TABLES big WRITE; UNLOCK TABLES; ${EDIT}`)
    expect(brief(await watch.next())).toEqual(['big changed v'])
  })

  test('each type that is left to the log comes back exactly', async () => {
    const values = Object.entries({
      'bigint unsigned': '18446744073709551615',
      'int(5) zerofill': '42',
      'tinyint(1)': '-1',
      'decimal(30, 10)': '-0.05',
      'decimal(8, 2) zerofill': '1.5',
      'bit(64)': '18446744073709551615',
      year: '0',
      'char(5)': "'é '",
      'text CHARSET utf8mb3': "'a:€ '",
      mediumtext: "'😀'",
      "enum('a', 'é')": "'é'",
      "set('a', 'b')": "'a,b'",
      'binary(4)': "x'ff'",
      blob: "x'00fe'",
      date: "'2024-02-29'",
      'time(3)': "'-100:00:01.5'",
      'datetime(6)': "'2024-02-29 01:02:03.000040'",
      'timestamp(2) NULL': "'2024-02-29 01:02:03.5'",
      uuid: "'123e4567-e89b-12d3-a456-426614174000'",
    })
    const { once, bookmarked } = await twoSteps(`CREATE TABLE big (id varchar(9) PRIMARY KEY,
        ${values.map(([type], at) => `c${at} ${type}`)}) CHARSET utf8mb4;
      INSERT INTO big (id) SELECT seq FROM seq_1_to_5000; INSERT INTO big VALUES ('a', ${values.map(([, value]) => value)})`)
    const period = await once("UPDATE big SET id = 'A' WHERE id = 'a'; DELETE FROM big WHERE id = '7'")
    expect([await bookmarked(), period.gaps]).toEqual([['big'], []])
    expect(brief(period)).toEqual(['big added', 'big removed', 'big removed'])
  })

  test('a table whose earlier rows the log would lack is scanned', async () => {
    const { once, bookmarked } = await twoSteps(`${tables};
      CREATE TABLE child (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES big (id) ON DELETE CASCADE);
      CREATE TABLE keyless (id int); CREATE TABLE floats (id int PRIMARY KEY, v double);
      INSERT INTO child SELECT id FROM big; INSERT INTO keyless SELECT id FROM big; INSERT INTO floats SELECT id, 1 FROM big`)
    const period = await once('DELETE FROM big WHERE id = 1; INSERT INTO keyless VALUES (1)')
    expect([await bookmarked(), period.gaps]).toEqual([['big'], []])
    expect(brief(period)).toEqual(['big removed', 'child removed', 'keyless added'])
  })

  test('whatever the log does not show is a gap', async () => {
    const { once } = await twoSteps(`${tables}; INSERT INTO big (v) VALUES ('x'), ('y')`)
    for (const hidden of [
      "SET sql_log_bin = 0; UPDATE big SET v = 'hidden' WHERE id = 2; SET sql_log_bin = 1",
      "SET sql_log_bin = 0; UPDATE big SET v = 'hidden' WHERE id = 5; SET sql_log_bin = 1; DELETE FROM big WHERE id = 5",
      'SET binlog_format = STATEMENT; DELETE FROM big WHERE id = 3; SET binlog_format = ROW',
      "SET binlog_row_image = MINIMAL; UPDATE big SET v = 'x' WHERE id = 4; SET binlog_row_image = FULL",
      'TRUNCATE big',
    ])
      expect((await once(`${hidden}; ${EDIT}`)).gaps, hidden).toEqual(lost(/binlog.*method: scan/))
  })

  test('unlogged DDL is a change of structure', async () => {
    const { once } = await twoSteps()
    const unlogged = (sql) => once(`SET sql_log_bin = 0; ${sql}; SET sql_log_bin = 1`)
    expect((await unlogged('ALTER TABLE big ADD n int')).structure).toMatchObject([{ name: 'big' }])
    expect(await unlogged('DROP TABLE big')).toMatchObject({
      structure: [{ name: 'big', change: 'dropped' }],
      gaps: lost(/dropped/),
    })
  })

  test('a commit just before the snapshot is not taken for one after it', async () => {
    const { app, once } = await twoSteps()
    const { mark } = Log.prototype
    const spy = vi.spyOn(Log.prototype, 'mark').mockImplementationOnce(async function () {
      const early = await mark.call(this)
      await this.sessions.release(early)
      await app.exec("UPDATE big SET v = 'earlier' WHERE id < 3")
      const late = await mark.call(this)
      return { ...late, bounds: { ...early.bounds, to: late.bounds.to } }
    })
    onTestFinished(() => spy.mockRestore())
    expect(await once(EDIT)).toMatchObject({ gaps: [], changes: [{ before: { v: 'earlier' } }] })
  })

  test('a stored one opens, and on another server only a table that has changed is a gap', async () => {
    const at = (name) => join(import.meta.dirname, '../../stored/bookmark-baseline', name)
    const app = await database('mysql', readFileSync(at('setup.sql'), 'utf8'))
    const { first } = await loadBaseline(at('mysql.json'))
    expect(first.bookmark.tables).toEqual(['big', 'still'])
    await app.exec(`${EDIT}; UPDATE small SET v = 2`)
    const watch = new BookmarkWatch(
      await sourceOf(app, 'log'),
      first.spill,
      first.image,
      first.bookmark,
      new Set(),
    )
    onTestFinished(() => watch.close())
    const period = await watch.next()
    // The database has another name here, which is a gap of its own.
    const gaps = period.gaps.filter(({ table }) => table !== '*')
    expect([brief(period), gaps]).toEqual([['small changed v'], lost(/another server/)])
  })

  test('a right that was revoked in between is named', async () => {
    const { app, once } = await twoSteps()
    await expect(once(`REVOKE REPLICATION SLAVE ON *.* FROM ${app.reader}`)).rejects.toThrow(
      /needs the binlog.*REPLICATION SLAVE/,
    )
  })

  test('it outlasts a restart, and a log that was reset is a gap', async () => {
    const server = await crashableServer('mysql')
    const { app, once } = await twoSteps(tables, server)
    const reset = await once(`${EDIT}; RESET MASTER`)
    expect([reset.changes, reset.gaps]).toEqual([[], lost(/purged or reset/)])
    const restarted = await once(async () => {
      await app.exec('DELETE FROM big WHERE id = 2')
      await server.kill()
      await server.restart(app)
    })
    expect([brief(restarted), restarted.gaps]).toEqual([['big removed'], []])
  })
})
