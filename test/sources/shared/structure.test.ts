import { describe, expect, test } from 'vitest'
import { database } from '../../support/databases.js'
import { isOracle } from '../../support/mysql-flavors.js'
import { brief, num, sources, types, watched, watchOn } from './watching.js'

const visits = `
  CREATE TABLE visits (id int PRIMARY KEY, note varchar(20));
  CREATE TABLE notes (id int PRIMARY KEY, visit int, FOREIGN KEY (visit) REFERENCES visits (id) ON DELETE CASCADE);
  INSERT INTO visits VALUES (4, 'a'), (5, 'b'); INSERT INTO notes VALUES (1, 4), (2, 4), (3, 5)`

describe.each(sources)('$engine by $method', (source) => {
  // A server shows a held snapshot nothing of a table that was since emptied or dropped.
  const losesRows = source.engine !== 'sqlite' && source.method !== 'scan'

  test('cascades and TRUNCATE show each row that they remove', async () => {
    const { watch, after } = await watched(source, visits)
    expect(watch.tables.find(({ name }) => name === 'notes')).toMatchObject({
      key: ['id'],
      foreignKeys: [{ columns: ['visit'], table: 'visits', references: ['id'] }],
    })
    const cascade = await after('DELETE FROM visits WHERE id = 4')
    expect(brief(cascade)).toEqual(['notes removed', 'notes removed', 'visits removed'])
    const emptied = await after(source.engine === 'sqlite' ? 'DELETE FROM notes' : 'TRUNCATE notes')
    if (losesRows) expect(emptied).toMatchObject({ changes: [], gaps: [{ table: 'notes' }] })
    else expect(emptied.changes).toMatchObject([{ change: 'removed', before: { id: num(3), visit: num(5) } }])
    expect(emptied.structure).toEqual([])
  })

  test('tables that come, change and go', async () => {
    const { after } = await watched(source, visits)
    const created = await after('CREATE TABLE extra (v int); INSERT INTO extra VALUES (1)')
    expect(created.structure).toEqual([{ object: 'table', name: 'extra', change: 'created' }])
    expect(brief(created)).toEqual(['extra added'])
    const altered = await after(
      `ALTER TABLE visits ADD more int DEFAULT 3; UPDATE visits SET note = 'c' WHERE id = 5`,
    )
    expect(altered.structure).toEqual([{ object: 'table', name: 'visits', change: 'altered' }])
    // MySQL's older snapshot cannot read a table that has a new column.
    if (losesRows && source.engine === 'mysql' && isOracle)
      expect(altered.gaps).toMatchObject([{ table: 'visits' }])
    else expect(brief(altered)).toEqual(['visits changed note'])
    const dropped = await after('DROP TABLE extra')
    expect(dropped.structure).toEqual([{ object: 'table', name: 'extra', change: 'dropped' }])
    if (losesRows) expect(dropped).toMatchObject({ changes: [], gaps: [{ table: 'extra' }] })
    else expect(brief(dropped)).toEqual(['extra removed'])
    expect((await after('CREATE INDEX by_note ON visits (note)')).structure).toHaveLength(1)
    expect((await after('CREATE VIEW seen AS SELECT id FROM visits')).structure).toMatchObject([
      { name: 'seen' },
    ])
  })

  test('a new trigger is seen, or is a gap', async () => {
    const { after } = await watchOn(await database(source.engine, visits), {
      method: source.method,
    })
    const period = await after(
      {
        sqlite: 'CREATE TRIGGER spy AFTER UPDATE ON visits BEGIN DELETE FROM notes; END',
        postgres: `CREATE TRIGGER spy BEFORE UPDATE ON visits FOR EACH ROW
                   EXECUTE FUNCTION suppress_redundant_updates_trigger()`,
        mysql: 'CREATE TRIGGER spy AFTER UPDATE ON visits FOR EACH ROW DELETE FROM notes',
      }[source.engine],
    )
    // MySQL shows triggers only to an account with more than SELECT.
    if (source.engine === 'mysql')
      expect(period.gaps).toEqual([
        { table: '*', code: 'hidden-definition', reason: expect.stringMatching(/grant TRIGGER/) },
      ])
    else expect(period.structure).toMatchObject([{ object: 'trigger', change: 'created' }])
  })

  test('a counter shows a row that came and went, from the very first', async () => {
    const { after } = await watched(source, `CREATE TABLE t (id ${types[source.engine].serial}, v int)`)
    for (const last of [1, 2]) {
      expect(await after('INSERT INTO t (v) VALUES (1); DELETE FROM t')).toMatchObject({
        changes: [],
        structure: [],
        counters: [{ table: 't', column: 'id', before: String(last - 1), after: String(last), increment: 1 }],
      })
    }
  })

  test('a skipped table is not compared, and reading it is a gap', async () => {
    const { watch, after } = await watched(source, visits, { skipTables: ['notes'] })
    const period = await after('DELETE FROM visits WHERE id = 4')
    expect([brief(period), period.gaps]).toEqual([['visits removed'], []])
    expect(await watch.read({ table: 'notes', where: {} })).toEqual({ gap: 'notes is skipped' })
  })
})
