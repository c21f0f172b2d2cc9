import { fork } from 'node:child_process'
import { once } from 'node:events'
import { onTestFinished } from 'vitest'

/** Random writes may collide with each other. Any other error is the harness's, or readback's doing. */
const COLLISION = /deadlock|duplicate|unique|foreign key/i

function sqliteWriter(app, sessionSql) {
  const child = fork(
    new URL('sqlite-writer.mjs', import.meta.url),
    [app.url.slice('sqlite:'.length), sessionSql],
    {
      execArgv: [],
    },
  )
  onTestFinished(() => void child.kill())
  const ask = async (message) => {
    child.send(message)
    const [{ error }] = await once(child, 'message')
    if (error) throw new Error(error)
  }
  return { exec: (sql) => ask({ sql }), hangUp: () => ask({}) }
}

/**
 * One of the app's connections. `attempt` sends statements one by one, rolls back on a collision,
 * and says whether they committed.
 */
export async function writer(app, sessionSql) {
  const { exec, query, hangUp } =
    app.engine === 'sqlite' ? sqliteWriter(app, sessionSql) : await app.connect()
  if (sessionSql) await exec(sessionSql)
  const attempt = async (statements) => {
    try {
      for (const sql of statements) await exec(sql)
      return statements.at(-1) !== 'ROLLBACK'
    } catch (error) {
      if (!COLLISION.test(error.message)) throw error
      // SQLite refuses a ROLLBACK outside a transaction.
      await exec('ROLLBACK').catch(() => {})
      return false
    }
  }
  return { engine: app.engine, exec, query, attempt, hangUp }
}
