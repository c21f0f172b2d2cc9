import { expect, test } from 'vitest'
import { available } from '../../support/needs.js'
import { watched } from '../shared/watching.js'

test.runIf(available('postgres')).each(['auto', 'log'])(
  'PostgreSQL by %s: under a steady load, no statement of the app fails',
  async (method) => {
    const { app, watch } = await watched(
      { engine: 'postgres', method },
      `CREATE TABLE orders (id serial PRIMARY KEY); CREATE TABLE keyless (n int); INSERT INTO keyless VALUES (0);
       CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE z (id int PRIMARY KEY)`,
    )
    // No two share a table, so that any deadlock or other error would be readback's doing.
    const loads = [
      'INSERT INTO orders DEFAULT VALUES',
      'UPDATE keyless SET n = n + 1',
      'INSERT INTO a VALUES (1); INSERT INTO z VALUES (1); COMMIT; BEGIN; LOCK z; LOCK a; DELETE FROM a; DELETE FROM z; COMMIT',
    ]
    const done = loads.map(() => 0)
    let busy = true
    const traffic = Promise.all(
      loads.map(async (sql, index) => {
        const connection = await app.connect()
        for (; busy; done[index]++) await connection.exec(sql)
      }),
    ).finally(() => (busy = false))
    const periods = []
    while (busy && (periods.length < 25 || Math.min(...done) < 25)) periods.push(await watch.next())
    busy = false
    await traffic
    periods.push(await watch.next())
    expect(periods.flatMap(({ gaps }) => gaps)).toEqual([])
    expect(periods.flatMap(({ changes }) => changes.filter(({ table }) => table === 'orders'))).toHaveLength(
      done[0],
    )
  },
)
