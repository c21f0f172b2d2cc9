import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { onTestFinished } from 'vitest'
import { parseContract, verify } from '../../../src/index.js'
import { toParams } from '../../../src/model/json.js'
import { openDatabaseWindow } from '../../../src/recording/database-window.js'
import { accountsOf } from '../../../src/infer/scaffold/accounts.js'
import { inferDatabase } from '../../../src/infer/rules/infer-database.js'
import { project } from '../../support/cli.js'

/**
 * An app that is a SQLite schema and one `save(sql, params, actor)`. `segments` names the params that come
 * from the path, each with the segment before it.
 */
export function app(schema, save, segments = {}) {
  const url = `sqlite:${join(project(), 'app.db')}`
  const db = new Sqlite(url.slice('sqlite:'.length))
  onTestFinished(() => db.close())
  db.pragma('journal_mode = WAL')
  db.exec(schema)
  const sql = (text, ...values) => {
    const statement = db.prepare(text)
    return statement.reader ? statement.get(values) : Number(statement.run(values).lastInsertRowid)
  }

  async function record({ actor, ...params }) {
    const window = await openDatabaseWindow(url, 0)
    let answer
    await window.write(new Promise((resolve) => (answer = resolve)))
    answer(save(sql, params, actor))
    const database = await window.capture({ sent: [], actor })
    await window.close()
    return { params: toParams(params), segments, constants: [], actor, database }
  }

  /** Infers a check from these saves. `verdict(save, spoil)` then judges one more. */
  return async function infer(...saves) {
    const recorded = []
    for (const one of saves) recorded.push(await record(one))
    const draft = inferDatabase(recorded)
    const names = [...new Set(recorded.flatMap(({ params }) => Object.keys(params)))]
    const kind = {
      params: names.map((name) => ({
        name,
        values: recorded.map(({ params }) => params[name] ?? null),
        ...(name in segments && { carrier: { from: 'segment' }, after: segments[name] }),
      })),
      fixed: [],
    }
    const accounts = accountsOf(kind, draft)
    const keys = (rules) => rules.map((rule) => rule.keys)
    // A test accepts a question by adding its name.
    const accepted = []
    const file = {
      verifier: { kind: 'database', url, timeout_s: 0.01 },
      effects: keys(draft.effects),
      frame: { database: { ...draft.frame, settle_s: 0 }, related: keys(draft.related) },
      pinned: accounts.pinned,
      not_stored: accounts.notStored,
      recorded_without: accounts.recordedWithout,
      open_questions: Object.fromEntries(accounts.questions.map(({ name, text }) => [name, text])),
      accepted,
    }
    const judged = ({ actor, ...sent }, spoil = '') => {
      const params = Object.fromEntries(Object.entries(accounts.names).map(([from, to]) => [to, sent[from]]))
      return verify(
        parseContract(JSON.stringify(file), { file: 'check.yaml', env: {} }),
        { params, actor },
        () => {
          save(sql, sent, actor)
          db.exec(spoil)
        },
      )
    }
    const rule = (table) => [...file.effects, ...file.frame.related].find((one) => one.table === table)
    const stops = async (one) => (await judged(one)).reasons
    return {
      ...draft,
      accounts,
      accepted,
      rule,
      stops,
      verdict: async (one, spoil) => (await judged(one, spoil)).verdict,
    }
  }
}

/** `INSERT`s `count` rows, with `n` counting from 1. */
export function fill(table, count, values) {
  return `WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < ${count})
    INSERT INTO ${table} SELECT ${values} FROM s;`
}
