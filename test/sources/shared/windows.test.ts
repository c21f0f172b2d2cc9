import { describe, expect, test } from 'vitest'
import { brief, num, series, sources, watched } from './watching.js'

describe.each(sources)('$engine by $method', (source) => {
  test('keyed reads answer from the latest snapshot, not the live database', async () => {
    const { app, watch } = await watched(
      source,
      `CREATE TABLE t (id int PRIMARY KEY, price decimal(6, 2), tag varchar(9));
       INSERT INTO t VALUES (1, 12.5, 'a'), (2, 3, NULL), (3, 12.5, 'b')`,
    )
    const ids = async (where) => (await watch.read({ table: 't', where })).rows.map(({ id }) => id.num).sort()
    await app.exec('DELETE FROM t WHERE id = 1')
    expect(await ids({ price: ['12.5'] })).toEqual(['1', '3'])
    expect(await ids({ price: ['3', '12.5'], tag: [null, 'b'] })).toEqual(['2', '3'])
    expect(await ids({ tag: [] })).toEqual([])
    await watch.next()
    expect(await ids({})).toEqual(['2', '3'])
    expect(await watch.read({ table: 't', where: { nope: ['1'] } })).toEqual({ gap: 't has no column nope' })
    expect(await watch.read({ table: 'u', where: {} })).toEqual({ gap: 'there is no table u' })
  })

  test('a transaction begun before the window counts when it commits', async () => {
    const { app, watch } = await watched(source, 'CREATE TABLE t (id int PRIMARY KEY)')
    const late = await app.connect()
    await late.exec('BEGIN; INSERT INTO t VALUES (1)')
    const first = await watch.next()
    await late.exec('COMMIT')
    const second = await watch.next()
    expect([brief(first), brief(second)]).toEqual([[], ['t added']])
    expect(second.openedAt).toBeLessThanOrEqual(first.closedAt)
  })

  test('a snapshot holds an order and its line, or neither', async () => {
    const { app, watch } = await watched(
      source,
      `${source.engine === 'sqlite' ? 'PRAGMA journal_mode = WAL;' : ''}
       CREATE TABLE a_orders (id int PRIMARY KEY); CREATE TABLE z_lines (id int PRIMARY KEY);
       CREATE TABLE m_slow AS SELECT n FROM ${series(source.engine, 3000)}`,
    )
    let [written, stop] = [0, false]
    const writing = (async () => {
      while (!stop) {
        await app.exec(
          `BEGIN; INSERT INTO a_orders VALUES (${written}); INSERT INTO z_lines VALUES (${written}); COMMIT`,
        )
        written++
        await new Promise((resolve) => setTimeout(resolve, 1))
      }
    })()
    const periods = []
    while (periods.length < 8 || written < 20) periods.push(await watch.next())
    stop = true
    await writing
    periods.push(await watch.next())
    const keys = ({ changes }, table) => changes.filter((row) => row.table === table).map(({ key }) => key)
    for (const period of periods) expect(keys(period, 'a_orders')).toEqual(keys(period, 'z_lines'))
    expect(periods.flatMap((period) => keys(period, 'a_orders'))).toHaveLength(written)
  })

  test('an order of 10,000 lines is listed whole', async () => {
    const { after } = await watched(
      source,
      'CREATE TABLE head (id int PRIMARY KEY); CREATE TABLE line (id int PRIMARY KEY)',
    )
    const { changes, overflow } = await after(
      `INSERT INTO head VALUES (1); INSERT INTO line SELECT n FROM ${series(source.engine, 10_000)}`,
    )
    expect([changes.length, overflow]).toEqual([10_001, []])
  })

  test('a bulk write is capped and counted, and hides no other table', async () => {
    const { watch, after } = await watched(
      source,
      'CREATE TABLE flood (id int PRIMARY KEY); CREATE TABLE quiet (id int PRIMARY KEY)',
    )
    const { changes, overflow } = await after(
      `INSERT INTO flood SELECT n FROM ${series(source.engine, 51_000)}; INSERT INTO quiet VALUES (1)`,
    )
    expect(changes).toHaveLength(10_000)
    expect(changes.filter(({ table }) => table === 'quiet')).toHaveLength(1)
    expect(overflow).toEqual([{ table: 'flood', added: 51_000 - 9_999, changed: 0, removed: 0 }])
    expect(await watch.read({ table: 'flood', where: {} })).toEqual({
      gap: 'more than 50000 rows of flood match',
    })
    expect(await watch.read({ table: 'flood', where: { id: ['50999'] } })).toEqual({
      rows: [{ id: num(50_999) }],
    })
  })
})
