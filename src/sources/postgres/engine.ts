import { UnreadableError } from '../../model/errors.js'
import { bindNamed, driverValue } from '../server/bind-named.js'
import type { Engine } from '../source.js'
import { PostgresCapture } from './capture.js'
import { STANDBY } from './catalog.js'
import { PostgresConnection } from './connection.js'
import { diagnose } from './diagnose.js'
import { openWriters } from './sessions.js'
import { snapshot } from './snapshot.js'
import { scriptTarget } from './script-target.js'
import { rowsOf } from './values.js'

export const engine: Engine = {
  scriptTarget,
  snapshot,
  diagnose,
  capture: (url, options) => new PostgresCapture(url, options),
  async openWriters(url) {
    const connection = await PostgresConnection.connect(url)
    return openWriters(connection).finally(() => connection.close())
  },
  async query(url, sql, params, timeoutMs) {
    const { text, values } = bindNamed(sql, params, (position) => `$${position}`)
    const connection = await PostgresConnection.open(url, timeoutMs)
    try {
      const [standby] = await connection.run(['SELECT pg_catalog.pg_is_in_recovery()'])
      if (standby?.rows[0]?.[0] === 't') throw new UnreadableError(STANDBY)
      return rowsOf(await connection.bound(text, values.map(driverValue)))
    } finally {
      await connection.close()
    }
  },
}
