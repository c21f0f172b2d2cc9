// Some GraphQL clients send every operation in a JSON array, alone or with whatever else is due at that moment.
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { loadShadowConfig, startGuard } from '../../src/index.js'
import { project } from '../support/cli.js'
import { bad, outcomes, smallApp, table } from './small-app.js'

const TASKS =
  table('teams', 'name TEXT', 5, "10 + n, 'Team ' || n") +
  table('tasks', 'team_id INTEGER REFERENCES teams, title TEXT')
const add = (teamId, title) => ({
  operationName: 'Add',
  query: 'mutation Add($in: TaskInput!) { addTask(input: $in) { id } }',
  variables: { in: { teamId, title } },
})
const LIST = { operationName: 'List', query: 'query List { tasks { id } }', variables: {} }
const WIPE = { query: 'mutation { wipe }' }
const batch = (...json) => ({ json, headers: { 'content-type': 'application/json' } })

async function taught() {
  const received = []
  const app = await smallApp(TASKS, ({ json, bug }, sql) => {
    received.push(json)
    const answers = [json].flat().map(({ query, variables }) => {
      if (!query?.includes('addTask')) return { data: {} }
      const { teamId, title } = variables.in
      if (title === 'Forbidden') return { errors: [{ message: 'no' }] }
      return {
        data: { addTask: { id: sql('INSERT INTO tasks VALUES (NULL, ?, ?)', bug ? 11 : teamId, title) } },
      }
    })
    return { body: Array.isArray(json) ? answers : answers[0] }
  })
  const check = await app.generate(
    batch(add(11, 'Order paper')),
    batch(LIST, add(12, 'Book the hall')),
    batch(add(13, 'Renew the lease'), LIST, LIST),
  )
  expect(check.questions).toEqual([])
  received.length = 0
  return { check, received }
}

test('shadow judges a batch by its mutations, wherever they stand among its queries', async () => {
  const { check } = await taught()
  const items = await check.live(
    batch(LIST, LIST, add(14, 'Sweep')),
    { json: add(14, 'Dust') },
    bad(batch(add(14, 'Mop'))),
    batch(LIST, add(14, 'Forbidden')),
    batch({ ...add(14, 'Paint'), extensions: { notify: true } }),
    batch(add(14, 'Wash'), WIPE),
    batch(add(14, 'Dry'), add(14, 'Fold')),
    batch(add(14, 'Iron'), { id: 'a stored operation' }),
  )
  expect(outcomes(items)).toEqual([
    'CONFIRMED',
    'CONFIRMED',
    expect.stringMatching(/^REFUTED/),
    expect.stringMatching(/^UNCERTAIN .*refused/),
    'UNCERTAIN value-unaccounted',
    ...Array(3).fill('UNCERTAIN no-route'),
  ])
})

test('the guard passes a batch of queries, and no mutation that it has no check for', async () => {
  const { check, received } = await taught()
  const config = await loadShadowConfig(join(check.dir, 'shadow.proposed.yaml'), { listen: 0, quietS: 0.02 })
  const guard = await startGuard({ config, out: project() })
  onTestFinished(() => guard.finish())
  const post = (json, query = '') =>
    fetch(`${guard.url}/save${query}`, { method: 'POST', ...batch(), body: JSON.stringify(json) }).then(
      ({ ok }) => ok,
    )
  const twice = {
    ...add(14, 'Mop'),
    query: 'mutation ($in: TaskInput!) { addTask(input: {}, input: $in) { id } }',
  }
  const refused = [
    [[LIST, WIPE]],
    [[add(14, 'Wash'), WIPE]],
    [[LIST, { id: 'a stored operation' }]],
    [[LIST, [WIPE]]],
    [[LIST, twice]],
    [[LIST], '?query=mutation%7Bwipe%7D'],
    [[{ ...WIPE, 'query.operation': 'query' }]],
    [{ ...WIPE, 'query.operation': 'query' }],
    [{ 'query.operation': 'query' }, '?query=mutation%7Bwipe%7D'],
  ]
  for (const request of refused) await post(...request)
  expect(received).toEqual([])
  expect([await post([LIST, LIST]), await post([LIST, add(14, 'Sweep')])]).toEqual([true, true])
  expect(received).toHaveLength(2)
})
