import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadShadowConfig } from '../../src/gateways/shadow/load-config.js'
import { project } from '../support/cli.js'
import { database } from '../support/databases.js'
import { approveAll, CONTRACT, episode, move, own, proposed } from './episodes.js'

const clock = (column, more) => own([column], { shapes: { [column]: 'clock' }, ...more })
const token = (column, table = 'tokens', owner = 'owner') =>
  move(table, [column], { actor_columns: [owner], shapes: { [column]: 'clock' } })
const excused = async (moves, options) => {
  const userColumns = ['tokens.owner', 'invites.created_by']
  const { kind } = await proposed([episode(moves)], { userColumns, ...options })
  return kind.excuses.flatMap(({ columns }) => columns)
}

test.each([clock('last_activity'), clock('lastLogin'), clock('user_touched'), token('last_used_at')])(
  'one sighting of $table $columns is enough',
  async (stamp) => expect(await excused([stamp])).toEqual(stamp.columns),
)

test.each([
  ...['deleted_at', 'banned_until', 'password_changed_at', 'password_updated_at', 'deactivated_at'].map(
    (name) => clock(name),
  ),
  clock('last_failed_login'),
  clock('last_seen', { sent_columns: ['last_seen'] }),
  clock('last_seen', { actor_columns: [] }),
  clock('last_seen', { shapes: {} }),
  clock('last_seen', { columns: ['last_seen', 'role'] }),
  token('used_at'),
  token('updated_at'),
  token('last_used_at', 'invites', 'created_by'),
])('one sighting of $table $columns could be damage (%#)', async (stamp) => {
  expect(await excused([stamp])).toEqual([])
})

test('a clock that an effect names is data', async () => {
  const effect =
    '  - {kind: field_equals, table: users, match: {id: 1}, field: last_seen, value: {param: at}}\n'
  expect(await excused([clock('last_seen')], { files: { 'order.yaml': CONTRACT + effect } })).toEqual([])
})

test('it is approved for a route that was never seen, too', async () => {
  const app = await database('sqlite', 'CREATE TABLE users (id int PRIMARY KEY, last_seen text)')
  const contract = CONTRACT.replace('sqlite:app.db', app.url)
  const dir = project({
    'order.yaml': contract,
    'refund.yaml': contract,
    'shadow.yaml': `upstream: http://127.0.0.1:1
routes:
  - {name: order, write: POST /orders, contract: order.yaml}
  - {name: refund, write: POST /refunds, contract: refund.yaml}
`,
  })
  const config = await loadShadowConfig(join(dir, 'shadow.yaml'))
  const { file, read } = await proposed([episode([clock('last_seen')])], { dir, config })
  await approveAll(file, { by: 'reviewer' })
  for (const name of ['order.yaml', 'refund.yaml']) expect(read(name)).toMatch(/last_seen: clock/)
})
