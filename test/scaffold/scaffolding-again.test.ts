import { appendFileSync, readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { loadContract, scaffoldVerifier } from '../../src/index.js'
import { smallApp, table } from './small-app.js'

const saves = ['North Timber', 'Blue Kiln', 'Salt Works', 'Rope Walk'].map((name) => ({ json: { name } }))
const SCHEMA = `${table('users', 'email TEXT, seen TEXT', 2, "n, n || '@example.test', NULL")} ${table('firms', 'name TEXT, rank INTEGER')}`
const LEARNED = `frame:
  learned:
    approved_by: kim
    approved_at: "2027-01-05T10:00:00Z"
    proposal_sha256: sha256:${'ab'.repeat(32)}
    excuses:
      - {table: users, columns: [seen], change: changed, relation: actor_row, actor_column: id, shapes: {seen: clock}}
`

test('it keeps what a person decided, and the approval only while no rule changes', async () => {
  const app = await smallApp(SCHEMA, ({ json: { name } }, sql) =>
    sql('INSERT INTO firms VALUES (NULL, ?, ?)', name, name.charCodeAt(1) ** 2),
  )
  const { file, dir, dirs } = await app.generate(...saves.slice(0, 3))
  writeFileSync(file, readFileSync(file, 'utf8').replace('accepted: []', 'accepted: [firms.rank]'))
  appendFileSync(file, LEARNED)
  const approved = readFileSync(file, 'utf8')
  await scaffoldVerifier(dirs, { out: dir })
  expect(readFileSync(file, 'utf8')).toBe(approved)

  writeFileSync(file, approved.replace('count_new_only: true', 'count_new_only: false'))
  const { proof } = await scaffoldVerifier(dirs, { out: dir })
  expect(proof.notes).toContain(
    'it keeps from the earlier check: the accepted question firms.rank, frame.learned',
  )
  await expect(loadContract(file)).rejects.toThrow(/confirm/)
  writeFileSync(file, readFileSync(file, 'utf8').replace(/^.*needs_operator_confirmation.*\n/gm, ''))
  expect((await loadContract(file)).learned).toMatchObject({
    approvedBy: 'kim',
    excuses: [{ table: 'users' }],
  })
})

test("it keeps nothing of another kind's check", async () => {
  const app = await smallApp(SCHEMA, ({ json: { name } }, sql) =>
    sql('INSERT INTO firms VALUES (NULL, ?, 1)', name),
  )
  const { file, dir, dirs } = await app.generate(...saves.slice(0, 3))
  writeFileSync(file, readFileSync(file, 'utf8').replace('table: firms', 'table: users') + LEARNED)
  await scaffoldVerifier(dirs, { out: dir })
  expect(readFileSync(file, 'utf8')).not.toContain('learned')
})
