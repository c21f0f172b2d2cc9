import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { EvidenceStore } from '../../src/evidence/evidence-store.js'
import { explain } from '../../src/evidence/explain.js'
import { shadowed } from '../shadow/shop.js'
import { project } from '../support/cli.js'

export const SCHEMA = `
  CREATE TABLE orders (id INTEGER PRIMARY KEY, ref TEXT NOT NULL, shop TEXT NOT NULL, clerk TEXT NOT NULL, note TEXT);
  CREATE TABLE shops (name TEXT PRIMARY KEY, orders INTEGER NOT NULL, city TEXT);
  CREATE TABLE users (id INTEGER PRIMARY KEY, password_hash TEXT, photo BLOB, credit INTEGER);
  CREATE TABLE audit (id INTEGER PRIMARY KEY, line TEXT);
  INSERT INTO shops VALUES ('north', 0, 'Oslo'), ('south', 0, 'Rome');
  INSERT INTO users VALUES (7, 'old-hash-4f9a8b7c6d5e', x'00ff', 9007199254740993);`

/** Shadow in front of a shop, with evidence. `order(ref, SQL…)` has the app save the order and then run the SQL. */
export async function shopWithEvidence(setup = {}) {
  const folder = join(project(), '.readback')
  const store = await EvidenceStore.open(folder)
  onTestFinished(() => store.close())
  const waiting = []
  const shop = await shadowed(
    { schema: SCHEMA, ...setup },
    { evidence: store, onChecked: ({ id }) => waiting.shift()?.(id) },
  )
  const judged = async (send) => {
    const verdict = new Promise((resolve) => waiting.push(resolve))
    await send()
    const evidence = store.get(await verdict)
    return { evidence, ...explain(evidence) }
  }
  const save = (ref) => [
    `INSERT INTO orders (ref, shop, clerk) VALUES ('${ref}', 'north', '7')`,
    "UPDATE shops SET orders = orders + 1 WHERE name = 'north'",
  ]
  const write = (body, statements, headers) => {
    shop.app.handle = async () => {
      for (const sql of statements) await shop.db.exec(sql)
    }
    return judged(() => shop.send('/shops/north/orders', body, headers))
  }
  const order = (ref, ...more) => write({ ref }, [...save(ref), ...more])
  return { ...shop, folder, store, judged, save, write, order }
}
