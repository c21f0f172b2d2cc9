import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished, test } from 'vitest'
import { toWrite } from '../../src/gateways/matchers/to-write.js'
import { toWriteNothing } from '../../src/gateways/matchers/to-write-nothing.js'
import { connect } from '../../src/index.js'
import { project } from '../support/cli.js'

test('a diff and the messages of the matchers show that a credential moved, and not its value', async () => {
  const file = join(project(), 'app.db')
  const db = new Sqlite(file)
  db.exec(`CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, api_token TEXT);
    INSERT INTO users VALUES (1, 'Ada', 'hunter1')`)
  const connection = await connect(file)
  onTestFinished(() => connection.close().then(() => void db.close()))
  const write = () => db.exec("UPDATE users SET api_token = api_token || 'x'")
  const dir = project({
    'check.yaml': `verifier: {kind: database, url: "sqlite:${file}"}
effects: [{kind: record_written, table: users, count_new_only: true, timeout_s: 0.1, match: {name: Bo}}]`,
  })
  const texts = [
    JSON.stringify(await connection.diff(write)),
    (await toWriteNothing.call({ isNot: false }, write, connection, { settleS: 0 })).message(),
    (await toWrite.call({ isNot: false }, write, join(dir, 'check.yaml'))).message(),
  ]
  for (const text of texts) {
    expect(text).toMatch(/api_token.*<secret:/)
    expect(text).not.toContain('hunter')
  }
})
