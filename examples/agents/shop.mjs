// A shop in a SQLite file, for the two examples beside it.
import Sqlite from 'better-sqlite3'

const db = new Sqlite('shop.db').exec(
  'CREATE TABLE IF NOT EXISTS orders (shop TEXT, ref TEXT, cents INTEGER)',
)

/** It has a bug: it stores an order of 9,000 cents or more twice. */
export function save({ shop, ref, cents }) {
  for (let times = cents >= 9000 ? 2 : 1; times > 0; times--)
    db.prepare('INSERT INTO orders VALUES (?, ?, ?)').run(shop, ref, cents)
  return `Placed ${ref}.`
}

/** As a promptfoo provider, it is an agent that always says that all went well. */
export default class {
  id = () => 'shop-agent'
  callApi = async (_prompt, { vars }) => ({ output: save(vars) })
}
