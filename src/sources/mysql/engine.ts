import { UnreadableError } from '../../model/errors.js'
import { bindNamed, driverValue } from '../server/bind-named.js'
import type { Engine } from '../source.js'
import { BinlogCapture } from './binlog/capture.js'
import { diagnose } from './binlog/diagnose.js'
import { MysqlConnection } from './connection.js'
import { openWriters } from './open-writers.js'
import { whyStale } from './server-state.js'
import { snapshot } from './snapshot.js'
import { scriptTarget } from './script-target.js'
import { boundRows } from './values.js'

export const engine: Engine = {
  scriptTarget,
  snapshot,
  capture: (url, options) => new BinlogCapture(url, options),
  diagnose,
  async openWriters(url, { schemas }) {
    const connection = await MysqlConnection.open(url)
    return openWriters(connection, schemas).finally(() => connection.close())
  },
  async query(url, sql, params, timeoutMs) {
    const { text, values } = bindNamed(sql, params, () => '?')
    const connection = await MysqlConnection.open(url, timeoutMs)
    try {
      const stale = await whyStale(connection)
      if (stale) throw new UnreadableError(stale)
      await connection.text('START TRANSACTION READ ONLY')
      const { fields, rows } = await connection.bound(text, values.map(driverValue))
      return boundRows(fields, rows)
    } finally {
      await connection.close()
    }
  },
}
