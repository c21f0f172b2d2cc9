import { bindNamed, driverValue } from '../server/bind-named.js'
import type { Engine } from '../source.js'
import { Connection } from './connection.js'
import { snapshot } from './snapshot.js'
import { rowsOf } from './values.js'

export const engine: Engine = {
  snapshot,
  async query(url, sql, params, timeoutMs) {
    const { text, values } = bindNamed(sql, params, (position) => `$${position}`)
    const connection = await Connection.open(url, timeoutMs)
    try {
      return rowsOf(await connection.bound(text, values.map(driverValue)))
    } finally {
      await connection.close()
    }
  },
}
