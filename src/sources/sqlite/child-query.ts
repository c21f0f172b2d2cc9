import { spawn } from 'node:child_process'
import { createRequire } from 'node:module'
import { UnreadableError } from '../../model/errors.js'
import type { Stored } from './values.js'

export interface Request {
  readonly file: string
  readonly sql: string
  readonly params: Readonly<Record<string, Stored>>
  readonly maxRows: number
}

export interface ChildReply {
  readonly columns: string[]
  readonly rows: Stored[][]
}

// An error while rows are read can quote them, so only its code is passed on.
const PROGRAM = `
process.once('message', ({ driver, file, sql, params, maxRows }) => {
  let reading = false
  let answer
  try {
    const db = new (require(driver))(file, { readonly: true, timeout: 0 })
    const statement = db.prepare(sql)
    if (!statement.reader || !statement.readonly) throw new Error('it is not a read-only query')
    statement.safeIntegers().raw().bind(params)
    reading = true
    const rows = []
    for (const row of statement.iterate()) if (rows.push(row) > maxRows) break
    answer = { columns: statement.columns().map((column) => column.name), rows }
  } catch (error) {
    answer = { failure: reading ? String(error.code) : error.message }
  }
  process.send(answer, () => process.exit())
})`

/** Runs a query in a process of its own: the driver cannot be interrupted, and locks are per process. */
export function queryInChild(request: Request, timeoutMs: number): Promise<ChildReply> {
  const child = spawn(process.execPath, ['--input-type=commonjs', '-e', PROGRAM], {
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    serialization: 'advanced',
  })
  return new Promise((resolve, reject) => {
    const fail = (why: string): void => reject(new UnreadableError(`the query failed: ${why}`))
    const timer = setTimeout(() => {
      fail(`it took longer than ${timeoutMs} ms`)
      child.kill('SIGKILL')
    }, timeoutMs)
    child.on('message', (answer: ChildReply | { failure: string }) =>
      'failure' in answer ? fail(answer.failure) : resolve(answer),
    )
    child.on('error', (error) => fail(error.message))
    child.on('close', () => {
      clearTimeout(timer)
      fail('its process ended without an answer')
    })
    child.send({ ...request, driver: createRequire(import.meta.url).resolve('better-sqlite3') })
  })
}
