import { bindNamed, driverValue } from '../server/bind-named.js'
import type { Engine } from '../source.js'
import { PostgresCapture } from './capture.js'
import { Connection } from './connection.js'
import { diagnose } from './diagnose.js'
import { snapshot } from './snapshot.js'
import { rowsOf } from './values.js'

export const engine: Engine = {
  snapshot,
  diagnose,
  capture: (url, options) => new PostgresCapture(url, options),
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
