import { expect, test } from 'vitest'
import { findExcuses } from '../../src/infer/learn/find-excuses.js'
import { sentColumnsOf } from '../../src/infer/learn/sightings.js'
import { resolveUsers } from '../../src/infer/learn/users.js'
import { table } from '../support/timeline.js'
import { move, own, times } from './episodes.js'

const token = (...actor_columns) => move('tokens', ['used'], { actor_columns })

function learned(...episodes) {
  const users = resolveUsers(
    { users: 'users', userColumns: ['tokens.a', 'tokens.b', 'tokens.c'] },
    undefined,
    [],
  )
  const app = { users, tables: undefined, sent: new Map(), contracts: new Map() }
  return findExcuses(episodes.flat(), { k: 3, n: 5 }, app).excuses
}

test.each([
  [
    'the most that meet the bar',
    [times(2, [token('a')]), times(3, [token('b', 'c'), token('a')])],
    ['b,c', 'a'],
  ],
  ['not fewer, which would cover more rows', [times(2, [token('b')]), times(3, [token('b', 'c')])], ['b,c']],
  ['not fewer, whatever their order', [times(2, [token('b')]), times(3, [token('a', 'b')])], ['a,b']],
  ['not one that held the actor only once', [times(1, [token('a', 'b')]), times(4, [token('b')])], ['b']],
])('the user columns that are bound: %s', (_, episodes, bound) => {
  expect(learned(...episodes).map(({ actor_columns }) => actor_columns.join())).toEqual(bound)
})

test('columns that move apart are each excused at exactly K of N, and are not called rare', () => {
  const excuses = learned(times(2, [own(['a'])]), times(1, [own(['a']), own(['b'])]), times(2, [own(['b'])]))
  expect(excuses).toMatchObject([
    { columns: ['a'], seen: 3, columns_below_threshold: [] },
    { columns: ['b'], seen: 3, columns_below_threshold: [] },
  ])
})

test('a shape is judged on the moves of its own column', () => {
  const both = own(['a', 'b'], { shapes: { a: 'step', b: 'clock' } })
  expect(learned(times(3, [both]), times(2, [own(['a'], { shapes: { a: 'step' } })]))).toMatchObject([
    { shapes: { a: 'step', b: 'clock' }, seen: 3 },
  ])
})

test("a new row's sent id is chance only where its own table generates it", () => {
  const tables = [
    table('visits', { id: 'integer' }),
    table('tags', { id: 'text' }, { id: { kind: 'value', value: null } }),
  ]
  const added = (name) => move(name, ['id'], { change: 'added', target: true, sent_columns: ['id'] })
  const episodes = times(5, [added('tags'), added('visits')])
  const app = { users: null, tables, contracts: new Map() }
  expect(findExcuses(episodes, { k: 3, n: 5 }, { ...app, sent: sentColumnsOf(episodes, app) })).toMatchObject(
    {
      excuses: [{ table: 'visits' }],
      below: [],
      stops: [{ table: 'tags', columns: ['id'] }],
    },
  )
})
