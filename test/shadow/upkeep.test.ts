import { expect, test, vi } from 'vitest'
import { engines } from '../support/databases.js'
import { contract, shadowed } from './shop.js'

const SCHEMA = `
  CREATE TABLE orders (ref VARCHAR(80) PRIMARY KEY, shop VARCHAR(80) NOT NULL, clerk VARCHAR(80) NOT NULL);
  CREATE TABLE shops (name VARCHAR(80) PRIMARY KEY, orders INTEGER NOT NULL);
  INSERT INTO shops VALUES ('north', 0);`
const INDEX = 'by_shop ON orders (shop)'
const MIGRATIONS = ['ALTER TABLE orders ADD note VARCHAR(20)', 'CREATE TABLE t (id INT)', 'DROP TABLE t']
const UPKEEP = {
  sqlite: [`CREATE INDEX ${INDEX}`, 'VACUUM', 'PRAGMA wal_checkpoint(TRUNCATE)'],
  postgres: [`CREATE INDEX CONCURRENTLY ${INDEX}`, 'REINDEX TABLE CONCURRENTLY orders', 'VACUUM FULL orders'],
  mysql: [`CREATE INDEX ${INDEX}`, 'OPTIMIZE TABLE orders'],
}
/** Far less than a snapshot's life, so that a statement which waits for ours fails. */
const IMPATIENT = {
  sqlite: 'PRAGMA journal_mode = WAL; PRAGMA busy_timeout = 0',
  postgres: "SET lock_timeout = '15s'",
  mysql: 'SET lock_wait_timeout = 15',
}

test.each([
  ...engines.map((engine) => [engine, 'url']),
  ...engines.filter((engine) => engine === 'postgres').map((engine) => [engine, 'readerUrl']),
])('%s by its %s: upkeep gets through, and the next write is CONFIRMED', async (engine, account) => {
  const files = ({ db }) => ({ 'order.yaml': contract(db[account]) })
  const shop = await shadowed({ engine, schema: `${IMPATIENT[engine]}; ${SCHEMA}`, files })
  shop.app.handle = async (_, { ref }) =>
    shop.db.exec(`INSERT INTO orders (ref, shop, clerk) VALUES ('${ref}', 'north', '7');
      UPDATE shops SET orders = orders + 1`)
  for (const [at, sql] of ['SELECT 1', ...UPKEEP[engine], ...MIGRATIONS].entries()) {
    await shop.db.exec(sql)
    await shop.order(`order-${at}`)
    const { verdict, reasons } = await vi.waitUntil(() => shop.checked[at], 30_000)
    expect([sql, verdict, reasons]).toEqual([sql, 'CONFIRMED', []])
  }
})
