// Apps that hand out ids themselves, from a table with a row for each table.
import { expect, test } from 'vitest'
import { app, fill } from './app.js'

const NAMES = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk', 'Iron Yard', 'Old Mill', 'Tin Shed']
const firm = (at) => ({ name: NAMES[at] })
const SCHEMA = `
  CREATE TABLE firms (firmid BIGINT NOT NULL PRIMARY KEY, name TEXT); ${fill('firms', 40, "n, 'Firm ' || n")}
  CREATE TABLE ids (table_name TEXT, field_name TEXT, nextid BIGINT, PRIMARY KEY (table_name, field_name));
  INSERT INTO ids VALUES ('sites', 'siteid', 7);`

/** `ahead` is 1 where the counter holds the next id, and not the last. */
async function taught({ ahead = 0, isNew = false }) {
  const row = isNew ? '' : `INSERT INTO ids VALUES ('firms', 'firmid', ${40 + ahead})`
  let clear
  const infer = app(SCHEMA + row, (sql, { name }) => {
    clear = sql
    const { nextid } = sql(
      `INSERT INTO ids VALUES ('firms', 'firmid', (SELECT max(firmid) FROM firms) + 1 + ${ahead})
       ON CONFLICT DO UPDATE SET nextid = nextid + 1 RETURNING nextid`,
    )
    sql('INSERT INTO firms VALUES (?, ?)', nextid - ahead, name)
  })
  const check = await infer(firm(0), firm(1), firm(2))
  expect([...check.misses, ...check.accounts.questions]).toEqual([])
  return { verdict: check.verdict, sql: clear }
}

test.each([{ ahead: 0 }, { ahead: 1 }, { ahead: 0, isNew: true }, { ahead: 1, isNew: true }])(
  'an id follows its counter, even after a delete, and the counter skips none: %o',
  async (options) => {
    const { verdict, sql } = await taught(options)
    sql('DELETE FROM firms WHERE firmid > 41')
    expect(await verdict(firm(3))).toBe('CONFIRMED')
    const skip = (table) => `UPDATE ids SET nextid = nextid + 1 WHERE table_name = '${table}';`
    expect(await verdict(firm(4), skip('firms'))).toBe('REFUTED')
    expect(await verdict(firm(5), skip('sites'))).toBe('REFUTED')
    expect(await verdict(firm(6), "INSERT INTO ids VALUES ('firms', 'other', 1)")).toBe('REFUTED')
    expect(
      await verdict(
        firm(0),
        'UPDATE firms SET firmid = firmid + 1 WHERE firmid = (SELECT max(firmid) FROM firms)',
      ),
    ).toBe('REFUTED')
  },
)

test("a list's ids are those that the counter passed", async () => {
  const schema = `${SCHEMA} INSERT INTO ids VALUES ('firms', 'firmid', 40);
    CREATE TABLE sites (siteid BIGINT NOT NULL PRIMARY KEY, firmid BIGINT REFERENCES firms, town TEXT)`
  const infer = app(schema, (sql, { name, towns }) => {
    const next = (table) =>
      sql('UPDATE ids SET nextid = nextid + 1 WHERE table_name = ? RETURNING nextid', table).nextid
    const id = next('firms')
    sql('INSERT INTO firms VALUES (?, ?)', id, name)
    for (const town of towns) sql('INSERT INTO sites VALUES (?, ?, ?)', next('sites'), id, town)
  })
  const sited = (at, count) => ({
    ...firm(at),
    towns: ['Oslo', 'Bergen', 'Molde'].slice(0, count).map((town) => `${town} ${'abcde'[at]}`),
  })
  const { verdict } = await infer(sited(0, 2), sited(1, 3), sited(2, 1))
  expect(await verdict(sited(3, 3))).toBe('CONFIRMED')
  expect(await verdict(sited(4, 2), "UPDATE sites SET siteid = siteid + 1 WHERE town = 'Bergen e'")).toBe(
    'REFUTED',
  )
})

test('a counter that is made for its first id must hold that id', async () => {
  const { verdict, sql } = await taught({ isNew: true })
  const forget = () => sql("DELETE FROM ids WHERE table_name = 'firms'")
  forget()
  expect(await verdict(firm(3))).toBe('CONFIRMED')
  forget()
  expect(await verdict(firm(4), "UPDATE ids SET nextid = 1 WHERE table_name = 'firms'")).toBe('REFUTED')
  forget()
  expect(await verdict(firm(5), "DELETE FROM ids WHERE table_name = 'firms'")).toBe('REFUTED')
})

test("a tenant's counter is not taken for the app's, so another's step does not stand in for it", async () => {
  const schema = `
    CREATE TABLE tenants (id INTEGER PRIMARY KEY); ${fill('tenants', 2, 'n')}
    CREATE TABLE firms (firmid BIGINT NOT NULL PRIMARY KEY, name TEXT, tenant_id INTEGER REFERENCES tenants);
    ${fill('firms', 40, "n, 'Firm ' || n, 1")}
    CREATE TABLE ids (tenant_id INTEGER REFERENCES tenants, name TEXT, last BIGINT, PRIMARY KEY (tenant_id, name));
    INSERT INTO ids VALUES (1, 'firms', 40);`
  let run
  const infer = app(schema, (sql, { name }) => {
    run = sql
    const { last } = sql('UPDATE ids SET last = last + 1 WHERE tenant_id = 1 RETURNING last')
    sql('INSERT INTO firms VALUES (?, ?, 1)', last, name)
  })
  const { verdict } = await infer(firm(0), firm(1), firm(2))
  expect(await verdict(firm(3))).toBe('CONFIRMED')
  run("INSERT INTO ids VALUES (2, 'firms', 44)")
  expect(await verdict(firm(4), 'UPDATE ids SET last = 43 + tenant_id')).not.toBe('CONFIRMED')
})
