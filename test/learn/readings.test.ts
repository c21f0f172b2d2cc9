// A check that lists several readings of a column learns from live writes which one the app follows.
import { readFileSync } from 'node:fs'
import { json } from 'node:stream/consumers'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parseContract } from '../../src/contract/parse-contract.js'
import {
  approveProposal,
  episodeLearner,
  loadShadowConfig,
  proposeExcuses,
  startShadow,
} from '../../src/index.js'
import { spliceReadings } from '../../src/infer/learn/splice-readings.js'
import { project } from '../support/cli.js'
import { database } from '../support/databases.js'
import { httpServer } from '../support/http.js'

const SHARE = '{percent: [{same_as: self.done}, {same_as: self.size}], round: 0'

/** Each save finishes one of a plan's 7 tasks. The app cuts the percentage off, unless `bug` says otherwise. */
async function planner() {
  const db = await database(
    'sqlite',
    `CREATE TABLE plans (id INTEGER PRIMARY KEY, size INT, done INT, share INT, owner TEXT);
     WITH RECURSIVE s(n) AS (SELECT 1 UNION SELECT n + 1 FROM s WHERE n < 20)
     INSERT INTO plans SELECT n, 7, 1, 14, 'ann' FROM s`,
  )
  let bug = ''
  const server = await httpServer(async (_, { req }) => {
    await db.exec(`UPDATE plans SET done = 2, share = 28 WHERE id = ${(await json(req)).id}; ${bug}`)
    return {}
  })
  const dir = project({
    'check.yaml': `verifier: {kind: database, url: "${db.readerUrl}"}
effects:
  - kind: record_updated
    table: plans
    match: {id: {param: id}}
    columns:
      done: {step: 1}
      share: {agree: [${SHARE}}, ${SHARE}, down: true}]} # Progress.
frame: {database: {settle_s: 0.01}}
`,
    'shadow.yaml': `{upstream: "${server.url}", routes: [{name: finish, write: POST /finish, contract: check.yaml}]}`,
  })
  const [episodes, proposal] = [join(dir, 'episodes.jsonl'), join(dir, 'proposal.yaml')]
  const load = () => loadShadowConfig(join(dir, 'shadow.yaml'), { listen: 0, quietS: 0.02, holdMs: 20_000 })
  let id = 0
  return {
    /** One save for each change that spoils it. `''` leaves it right. */
    async save(...changes) {
      let checked
      const config = await load()
      const learner = episodeLearner(episodes, config)
      const shadow = await startShadow({ config, out: project(), learner, onChecked: () => checked() })
      for (const change of changes) {
        id++
        bug = change && `UPDATE plans SET ${change} WHERE id = ${id}`
        const headers = { 'content-type': 'application/json' }
        const sent = fetch(`${shadow.url}/finish`, { method: 'POST', headers, body: JSON.stringify({ id }) })
        await Promise.all([new Promise((resolve) => (checked = resolve)), sent])
      }
      return (await shadow.stop()).items.map(({ final }) => final)
    },
    propose: async () =>
      (await proposeExcuses({ episodes: [episodes], config: await load(), out: proposal })).proposal.kinds
        .finish.readings,
    approve: (reject = []) => approveProposal(proposal, { by: 'ann', reject }),
    text: () => readFileSync(join(dir, 'check.yaml'), 'utf8'),
  }
}

test('three writes settle a rounding, and the other rounding is then still not confirmed', async () => {
  const app = await planner()
  expect(await app.save('', '')).toEqual(['UNCERTAIN', 'UNCERTAIN'])
  expect(await app.propose()).toBeUndefined()
  await app.save('')
  expect(await app.propose()).toEqual([
    { id: 'R1', rule: 'plans', column: 'share', of: 2, held: [2], seen: 3 },
  ])
  const before = app.text()
  await app.approve(['R1'])
  expect(app.text()).toBe(before)
  await app.approve()
  expect(app.text()).toBe(before.replace(/\{agree.*\]\} #/, `${SHARE}, down: true} #`))
  expect(await app.save('', 'share = 29', 'share = 14')).toEqual(['CONFIRMED', 'UNCERTAIN', 'REFUTED'])
})

test('one write for the other reading leaves both', async () => {
  const app = await planner()
  await app.save('', '', '', 'share = 29')
  expect(await app.propose()).toBeUndefined()
})

test('writes with another fault show nothing of the readings', async () => {
  const app = await planner()
  await app.save(...Array(3).fill("share = 29, owner = 'bo'"))
  expect(await app.propose()).toBeUndefined()
})

test.each([
  ['{agree: ["a, b", {step: 1}], optional: true}', [1], '{literal: "a, b", optional: true}'],
  ['{agree: ["0", {step: 1}, "1"]}', [2, 3], '{agree: [{step: 1}, "1"]}'],
  ['\n        agree:\n          - a, b # Why.\n          - step: 1', [1], '\n        "a, b"'],
])('%j keeps its meaning when it is narrowed', (term, held, kept) => {
  const check = (one) => `verifier: {kind: database, url: "sqlite:app.db"}
effects:
  - kind: record_updated
    table: plans
    match: {id: {param: id}}
    columns:
      done: ${one}
      share: "3"
`
  const contract = parseContract(check(term), { file: 'check.yaml', env: {} })
  expect(spliceReadings(check(term), contract, { rule: 'plans', column: 'done', held })).toBe(check(kept))
})
