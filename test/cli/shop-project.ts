import { createRequire } from 'node:module'
import { project, readback } from '../support/cli.js'
import { params, shop } from '../monitor/shop.js'

const driver = createRequire(import.meta.url).resolve('better-sqlite3')

/** A folder with a contract and params for the shop, and the commands that tests run in it. */
export async function shopProject(changes = {}, files = {}) {
  const { db, text } = await shop(changes)
  const cwd = project({ 'verify.yaml': text, 'params.json': JSON.stringify(params), ...files })
  const path = db.url.slice('sqlite:'.length)
  const execute = (sql) =>
    `new (require(${JSON.stringify(driver)}))(${JSON.stringify(path)}).exec(${JSON.stringify(sql)})`
  return {
    db,
    cwd,
    /** The words of a COMMAND that runs `sql`, and then the JavaScript `after`. */
    save: (sql, after = '') => ['--', process.execPath, '-e', `${execute(sql)}; ${after}`],
    verifyRun: (...args) =>
      readback(
        [
          'verify-run',
          ...(args.includes('--verify') ? [] : ['--verify', 'verify.yaml']),
          ...(args.includes('--params') ? [] : ['--params', 'params.json']),
          ...args,
        ],
        { cwd },
      ),
  }
}
