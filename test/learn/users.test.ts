import { describe, expect, test } from 'vitest'
import { suggestFlags } from '../../src/infer/learn/suggest-flags.js'
import { resolveUsers } from '../../src/infer/learn/users.js'
import { warningsOn } from '../../src/infer/learn/warnings.js'
import { saying, thrownBy } from '../contract/support.js'
import { table } from '../support/timeline.js'
import { episode, move } from './episodes.js'

/** A table from its columns' names. `owner>staff.id` refers to another table. */
function tableOf(name, columns, more) {
  const parts = columns.split(' ').map((column) => column.split(/[>.]/))
  const foreignKeys = parts
    .filter(([, other]) => other)
    .map(([column, other, key]) => ({ columns: [column], table: other, references: [key] }))
  return {
    ...table(name, Object.fromEntries(parts.map(([column]) => [column, 'integer']))),
    foreignKeys,
    ...more,
  }
}

const tables = [
  tableOf('staff', 'id login boss>staff.id seen'),
  tableOf('shops', 'id'),
  tableOf('tokens', 'id owner>staff.id created_by>staff.id name>staff.login shop>shops.id used'),
  tableOf('seats', 'shop who', {
    key: ['shop', 'who'],
    foreignKeys: [{ columns: ['shop', 'who'], table: 'staff', references: ['login', 'id'] }],
  }),
  tableOf('crm.people', 'id'),
]

describe('--users and --user-column', () => {
  const columnsOf = (users) => users.user_columns.map((one) => `${one.table}.${one.column} ${one.source}`)

  test("a user column refers to the users' key, or is named", () => {
    expect(
      columnsOf(resolveUsers({ users: 'staff', userColumns: ['tokens.used', 'tokens.owner'] }, tables, [])),
    ).toEqual([
      'seats.who foreign_key',
      'staff.boss foreign_key',
      'tokens.created_by foreign_key',
      'tokens.owner foreign_key',
      'tokens.used flag',
    ])
    expect(columnsOf(resolveUsers({ users: 'staff.login' }, tables, []))).toEqual([
      'seats.shop foreign_key',
      'tokens.name foreign_key',
    ])
  })

  test.each([
    ['crm.people', tables, [], 'crm.people', 'id'],
    ['crm.people', undefined, ['crm.people'], 'crm.people', 'id'],
    ['crm.people.no', undefined, [], 'crm.people', 'no'],
  ])('a table may have a dot in its name: %s', (users, schema, moved, name, key) => {
    expect(resolveUsers({ users }, schema, moved)).toEqual({ table: name, key, user_columns: [] })
  })

  test.each([
    [{ userColumns: ['a.b'] }, '--user-column needs --users'],
    [{ users: 'seats' }, /no primary key of one column.*--users seats.KEY/],
    [{ users: 'staf' }, '--users: the database has no table "staf"'],
    [{ users: 'staff.logn' }, /^--users: the table "staff" has no column "logn" Did you mean "login"/],
    [{ users: 'staff', userColumns: ['tokens'] }, '"tokens" names no column'],
    [{ users: 'staff', userColumns: ['tokens.used.'] }, 'names no column'],
    [{ users: 'staff', userColumns: ['token.used'] }, '--user-column: the database has no table'],
  ])('%j is refused', (flags, words) => {
    expect(thrownBy(() => resolveUsers(flags, tables, [])).text).toEqual(saying(words))
  })
})

describe('suggested flags', () => {
  const suggested = (moves, { actors = ['a'], users, schema } = {}) =>
    suggestFlags(
      actors.map((actor_sha256) => episode(moves, { actor_sha256 })),
      { tables: schema, users: resolveUsers({ users }, schema, []) },
    )
  const holding = (name, actor_columns, more) => move(name, ['used'], { actor_columns, ...more })
  const flagsOf = (...args) => suggested(...args).map(({ flags }) => flags.join(' '))
  const two = ['a', 'b']
  const loose = (...names) => [tableOf('notes', 'id user_id'), ...names.map((name) => tableOf(name, 'id'))]

  test.each([
    ['staff', ['id'], {}, ['--users staff.id']],
    ['shops', ['id'], {}, []],
    ['shops', ['id'], { actors: two }, ['--users shops.id']],
    ['shops', ['id'], { actors: two, users: 'staff' }, []],
    ['staff', ['id', 'boss'], { users: 'staff' }, []],
    ['tokens', ['shop', 'owner'], { schema: tables }, ['--users staff.id']],
    ['tokens', ['shop'], { schema: tables }, []],
    ['tokens', ['shop', 'owner'], { schema: tables, actors: two }, ['--users staff.id', '--users shops.id']],
    ['tokens', ['owner'], { schema: tables, users: 'shops' }, []],
    ['tokens', ['owner'], { schema: [tableOf('tokens', 'owner>shops.id')] }, ['--users shops.id']],
    ['seats', ['who', 'spare'], { schema: tables, users: 'staff' }, []],
    ['seats', ['who'], { schema: tables }, ['--users staff.id']],
    ['staff', ['no'], { schema: [tableOf('staff', 'no', { key: ['no'] })] }, ['--users staff.no']],
    ['staff', ['no'], { schema: [tableOf('staff', 'id no')] }, ['--users staff --user-column staff.no']],
    [
      'staff',
      ['no'],
      { schema: [tableOf('staff', 'no b', { key: ['no', 'b'] })] },
      ['--users staff --user-column staff.no'],
    ],
    ['staff', ['uid'], { schema: [tableOf('staff', 'uid', { key: ['uid'] })] }, ['--users staff.uid']],
    [
      'prefs',
      ['uid'],
      { schema: [tableOf('prefs', 'uid', { key: ['uid'] })] },
      ['--users TABLE --user-column prefs.uid'],
    ],
    [
      'notes',
      ['user_id'],
      { schema: loose('staff', 'app_users', 'old_app_users') },
      ['--users app_users --user-column notes.user_id'],
    ],
    [
      'notes',
      ['user_id'],
      { schema: loose('accounts', 'people', 'users_log') },
      ['--users people --user-column notes.user_id'],
    ],
  ])('where %s holds the actor in %j (%#)', (name, columns, options, flags) => {
    expect(flagsOf([holding(name, columns)], options)).toEqual(flags)
  })

  test.each([
    ...[
      'user',
      'account',
      'members',
      'member',
      'person',
      'Persons',
      'employee',
      'employees',
      'principal',
      'principals',
    ].map((name) => [name, true]),
    ['superusers', false],
  ])('%s reads like a table of users: %s', (name, expected) => {
    expect(flagsOf([holding(name, ['id'])]).length > 0).toBe(expected)
  })

  test('with one actor, only the columns that read like a user are suggested', () => {
    expect(flagsOf([holding('notes', ['by', 'madeBy', 'byId', 'baby', 'bytes'])])).toEqual(
      ['by', 'byId', 'madeBy'].map((column) => `--users TABLE --user-column notes.${column}`),
    )
  })

  test("the write's own rows and removed rows suggest nothing", () => {
    expect(
      suggested([holding('a', ['uid'], { target: true }), holding('b', ['uid'], { change: 'removed' })]),
    ).toEqual([])
  })

  test.each([
    [['a'], /^notes.uid held the actor's id whenever that table moved \(1 check\), but for one actor only/],
    [['a', 'b', 'a'], /\(3 checks\), for 2 different actors\.$/],
  ])('the actors %j give their reason', (actors, why) => {
    expect(suggested([holding('notes', ['uid']), holding('notes', [])], { actors })[0].why).toMatch(why)
  })
})

describe('warnings', () => {
  const app = {
    tables,
    users: resolveUsers({ users: 'staff', userColumns: ['tokens.used'] }, tables, []),
    sent: new Map(),
  }
  const warned = (name, columns, actor_columns, more) =>
    warningsOn({ table: name, columns, change: 'changed', actor_columns, ...more }, app)
  const ALL = ['created_by', 'owner', 'used']

  test.each([
    ['staff', ['seen'], ['id'], { shapes: { seen: 'clock' } }, []],
    ['tokens', ['id', 'owner'], ALL, { change: 'added' }, []],
    ['tokens', ['id'], ALL, {}, ['id may take any value.']],
    [
      'tokens',
      ['id', 'shop', 'used'],
      [],
      {},
      ['id, shop, used may take any', /^shop, used may point at the wrong row/],
    ],
    [
      'tokens',
      [],
      ['created_by'],
      {},
      [/^created_by reads like "created by"/, 'rows in which owner, used holds another user'],
    ],
    ['unread', [], ['author', 'sender'], {}, [/^author, sender reads like/]],
    ['unread', [], ['author', 'owner'], {}, []],
  ])('an excuse on %s %j of the actor in %j', (name, columns, actorColumns, more, warnings) => {
    expect(warned(name, columns, actorColumns, more)).toEqual(warnings.map(saying))
  })

  test.each([
    ...['create_uid', 'created_uid', 'update_user', 'updated_user', 'lastmodifiedby', 'Last Editor'].map(
      (name) => [name, true],
    ),
    ['authority', false],
  ])('%s reads like "created by": %s', (column, expected) => {
    expect(warned('unread', [], [column]).length > 0).toBe(expected)
  })
})
