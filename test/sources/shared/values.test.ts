import { describe, expect, test } from 'vitest'
import { database } from '../../support/databases.js'
import { brief, num, sources, types, watched, watchOn } from './watching.js'

describe.each(sources)('$engine by $method', (source) => {
  const { bytes, float, stamp } = types[source.engine]

  test('the smallest change of a value is seen, and only in its column', async () => {
    const { app, watch, after } = await watched(
      source,
      `CREATE TABLE p (id int PRIMARY KEY, phone varchar(20), scan ${bytes}, dose ${float}, due ${stamp},
         big bigint, body text, title varchar(20))`,
    )
    const body = Array.from({ length: 10_000 }, (_, n) => String((n * 7919) % 100_003).padStart(5)).join('')
    const added = await after(
      `INSERT INTO p VALUES (1, NULL, ?, 2.500001, '2027-01-02 03:04:05.000100', 9007199254740992, ?, 'a')`,
      [Buffer.from('00ff', 'hex'), body],
    )
    expect(added.changes).toMatchObject([
      {
        key: { id: num(1) },
        after: { phone: null, scan: { hex: '00ff' }, big: num('9007199254740992'), body },
      },
    ])
    for (const [column, value] of [
      ['phone', "''"],
      ['phone', "' '"],
      ['dose', '2.500002'],
      ['due', "'2027-01-02 03:04:05.000900'"],
      ['big', '9007199254740993'],
      ['title', "'A'"],
    ]) {
      const period = await after(`UPDATE p SET ${column} = ${value}`)
      expect(brief(period)).toEqual([`p changed ${column}`])
      expect(period.changes[0].after.body).toBe(body)
    }
    expect(brief(await after('UPDATE p SET scan = ?', [Buffer.from('00fe', 'hex')]))).toEqual([
      'p changed scan',
    ])
    await app.exec('UPDATE p SET title = title, dose = dose')
    expect(await watch.next()).toMatchObject({
      changes: [],
      overflow: [],
      structure: [],
      counters: [],
      gaps: [],
    })
  })

  test('text and composite keys pair rows whatever the collation and order', async () => {
    const { after } = await watched(
      source,
      `CREATE TABLE k (a varchar(9), b varchar(9), v int, PRIMARY KEY (b, a));
       INSERT INTO k VALUES ('a-1', 'x', 0), ('A_2', 'x', 0), ('b 3', 'x', 0), ('ab', 'c', 0), ('a', 'bc', 0)`,
    )
    const period = await after(
      `DELETE FROM k WHERE a = 'a-1'; INSERT INTO k VALUES ('a-1', 'x', 0); UPDATE k SET v = 1 WHERE a = 'ab'`,
    )
    expect(period.changes).toMatchObject([{ change: 'changed', key: { a: 'ab', b: 'c' }, columns: ['v'] }])
    expect(brief(await after(`UPDATE k SET a = 'a_2' WHERE a = 'A_2'`))).toEqual(['k added', 'k removed'])
  })

  test('a keyless table is a multiset', async () => {
    const { after } = await watched(source, 'CREATE TABLE log (v int); INSERT INTO log VALUES (1), (1), (2)')
    const one = { table: 'log', change: 'added', key: { v: num(1) }, columns: ['v'], after: { v: num(1) } }
    expect((await after('INSERT INTO log VALUES (1), (1)')).changes).toEqual([one, one])
    expect(brief(await after('UPDATE log SET v = 3 WHERE v = 2'))).toEqual(['log added', 'log removed'])
    expect(brief(await after('DELETE FROM log WHERE v = 1'))).toEqual(Array(4).fill('log removed'))
  })

  test.each(['a"; DROP TABLE b; --', '__proto__', "it's `$1` %(x)s"])(
    '%s is treated as a plain name',
    async (name) => {
      const app = await database(source.engine, 'CREATE TABLE b (v int)')
      const quoted = app.quote(name)
      await app.exec(
        `CREATE TABLE ${quoted} (${quoted} int PRIMARY KEY, v int); INSERT INTO ${quoted} VALUES (7, 1)`,
      )
      const { watch, after } = await watchOn(app, source)
      const { changes, gaps, structure } = await after(`UPDATE ${quoted} SET v = 2`)
      expect([...gaps, ...structure]).toEqual([])
      expect(changes.map(({ table, key }) => [table, Object.entries(key)])).toEqual([
        [name, [[name, num(7)]]],
      ])
      const { rows } = await watch.read({ table: name, where: Object.fromEntries([[name, ['7']]]) })
      expect(rows.map(Object.entries)).toEqual([
        [
          [name, num(7)],
          ['v', num(2)],
        ],
      ])
    },
  )
})
