import { expect } from 'vitest'
import { database } from '../../support/databases.js'
import { inOrder } from '../../support/random-writes.js'
import { watchOn } from '../shared/watching.js'

/** A watch by the binlog. `like` runs SQL, and returns the period once it has proved equal to the scan's. */
export async function logged(setupSql, { server, ...options } = {}) {
  const app = await database('mysql', setupSql, server?.url)
  const scan = await watchOn(app, options)
  const fast = await watchOn(app, { ...options, method: 'log' })
  const like = async (sql) => {
    if (sql) await app.exec(sql)
    const [period, truth] = [await fast.watch.next(), await scan.watch.next()]
    expect(period, sql).toMatchObject({
      method: { name: 'binlog' },
      gaps: [],
      structure: truth.structure,
      counters: truth.counters,
      tables: truth.tables,
    })
    expect(inOrder(period.changes), sql).toEqual(inOrder(truth.changes))
    return period
  }
  /** As `like`, where no table may have been compared whole. */
  const byKeys = async (sql) => {
    const period = await like(sql)
    expect(period.method.whyNotFaster, sql).toBeUndefined()
    return period
  }
  return { ...fast, like, byKeys }
}
