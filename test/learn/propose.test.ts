import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { appendEpisodes, readEpisodes } from '../../src/learn/episode-file.js'
import { project } from '../support/cli.js'
import { database } from '../support/databases.js'
import { episode, lines, move, own, proposed, SEEN, times } from './episodes.js'

const token = (actor_columns, more) => move('tokens', ['used'], { actor_columns, ...more })
const TOKENS = { userColumns: ['tokens.owner', 'tokens.issuer'] }
const visit = (more) =>
  move('visits', ['id', 'user_id', 'at'], { change: 'added', actor_columns: ['user_id'], ...more })
const VISITS = { userColumns: ['visits.user_id'] }
const columnsOf = ({ excuses }) => excuses.map(({ columns }) => columns)

test('an excuse is as narrow as its episodes', async () => {
  const revision = move('orders', ['rev'], {
    target: true,
    actor_columns: ['user_id'],
    shapes: { rev: 'step' },
  })
  const { kind, markdown } = await proposed([
    ...times(4, [SEEN, revision]),
    episode([own(['seen', 'role'], { shapes: SEEN.shapes })]),
  ])
  expect(kind.excuses).toEqual([
    {
      id: 'E1',
      table: 'orders',
      columns: ['rev'],
      change: 'changed',
      relation: 'target',
      shapes: { rev: 'step' },
      max_rows: 1,
      seen: 4,
      of: 5,
      columns_below_threshold: [],
      warnings: [],
    },
    {
      id: 'E2',
      table: 'users',
      columns: ['seen'],
      change: 'changed',
      relation: 'actor_row',
      actor_column: 'id',
      actor_columns: ['id'],
      shapes: { seen: 'clock' },
      max_rows: 1,
      seen: 5,
      of: 5,
      columns_below_threshold: [{ column: 'role', seen: 1 }],
      warnings: [],
    },
  ])
  expect(markdown).toContain("Covers rows whose `id` holds the actor's id, at most 1 for each write.")
})

test.each([
  [3, 5, {}, true],
  [2, 5, {}, false],
  [4, 4, {}, false],
  [4, 7, {}, false],
  [5, 7, {}, true],
  [1, 2, { k: 1, n: 2 }, true],
])('seen in %i of %i with %o is proposed: %s', async (seen, of, options, expected) => {
  const { kind } = await proposed(
    [...times(seen, [SEEN, SEEN]), ...times(of - seen, [move('stock', ['count'])])],
    options,
  )
  expect([kind.excuses.length, kind.below_threshold.length]).toEqual(expected ? [1, 0] : [0, 1])
})

test('a shape must hold every time, and a column without one is warned of', async () => {
  const { kind, markdown } = await proposed([...times(4, [SEEN]), episode([own(['seen'])])])
  expect(kind.excuses[0].shapes).toBeUndefined()
  expect(markdown).toContain('**Warning:** seen may take any value.')
})

test("L9: every user column that held the actor is bound, and a token's own id is not", async () => {
  const usual = times(4, [token(['id', 'issuer', 'owner'])])
  const { kind } = await proposed([...usual, episode([token(['issuer'])])], TOKENS)
  expect(kind.excuses).toMatchObject([{ actor_columns: ['issuer', 'owner'], seen: 4 }])
  expect(kind.below_threshold).toMatchObject([{ actor_columns: ['issuer'], seen: 1 }])
})

test('L10: max_rows is the most that one write moved', async () => {
  const { kind } = await proposed([...times(4, [visit()]), episode([visit(), visit()])], VISITS)
  expect(kind.excuses).toMatchObject([{ change: 'added', max_rows: 2 }])
})

describe("the agent's own doing", () => {
  test('L11: a column that took a sent value once, in any check, is never proposed', async () => {
    const failed = episode([own(['theme'], { sent_columns: ['theme'] })], { kind: 'other', delta: 'refuted' })
    const { kind } = await proposed([...times(5, [own(['seen', 'theme'])]), failed])
    expect(columnsOf(kind)).toEqual([['seen']])
    expect(kind.stays_a_stop).toMatchObject([{ table: 'users', columns: ['theme'], seen: 5 }])
  })

  test('L11: no part of a new row that holds a sent value is proposed', async () => {
    const { kind } = await proposed(times(5, [visit({ sent_columns: ['at'] })]), VISITS)
    expect(kind.excuses).toEqual([])
  })

  test("a new row's key and actor column may equal a sent number", async () => {
    const db = await database(
      'sqlite',
      'CREATE TABLE users (id INTEGER PRIMARY KEY); CREATE TABLE visits (id INTEGER PRIMARY KEY, user_id INT REFERENCES users, at INT)',
    )
    const { kind } = await proposed(times(5, [visit({ sent_columns: ['id', 'user_id'] })]), { db: db.url })
    expect(kind.excuses).toMatchObject([
      { columns: ['at', 'id', 'user_id'], warnings: ['at may take any value.'] },
    ])
  })

  test("OpenAdapt's episodes teach, by the names of sent fields where they have them", async () => {
    const { shapes: _shapes, sent_columns: _sent, ...theirs } = own(['seen', 'theme'])
    const early = await proposed(times(5, [theirs]))
    expect(columnsOf(early.kind)).toEqual([['seen', 'theme']])
    expect(early.markdown).toContain('5 do not say which columns took a value from the request')
    const later = await proposed(times(5, [theirs], { sent_fields: ['prefs.theme'] }))
    expect(columnsOf(later.kind)).toEqual([['seen']])
  })
})

test('L13: columns that each meet the bar must meet it together', async () => {
  const apart = await proposed([
    ...times(2, [own(['a'])]),
    episode([own(['a', 'b'])]),
    ...times(2, [own(['b'])]),
  ])
  expect(apart.kind.excuses).toEqual([])
  const together = await proposed([
    episode([own(['a'])]),
    ...times(3, [own(['a', 'b'])]),
    episode([own(['b'])]),
  ])
  expect(columnsOf(together.kind)).toEqual([['a', 'b']])
  const twoRows = await proposed(
    times(
      5,
      ['a', 'b'].map((column) => token(['owner'], { columns: [column] })),
    ),
    TOKENS,
  )
  expect(columnsOf(twoRows.kind)).toEqual([['a'], ['b']])
})

test.each([
  ["L14: another user's row", move('users', ['seen']), /another user's row/],
  [
    'L14: a user whom the actor manages',
    move('users', ['seen'], { actor_columns: ['boss'] }),
    /another user's row/,
  ],
  ["L14: a stranger's token whose id is the actor's", token(['id']), /neither/],
  [
    'a row of a table with no user column',
    move('stock', ['count'], { actor_columns: ['count'] }),
    /no known user column/,
  ],
  ['a removal', token(['owner'], { change: 'removed' }), /only a change or a new row/],
  ['an uncompared row', own([], { uncompared: true }), /not compared/],
  ['a name that reads as a wildcard', own(['*']), /wildcard/],
])('%s stays a stop, however often it moves', async (_, moved, why) => {
  const { kind, markdown } = await proposed(times(20, [moved]), {
    userColumns: ['tokens.owner', 'users.boss'],
  })
  expect(kind.excuses).toEqual([])
  expect(kind.stays_a_stop).toMatchObject([
    { table: moved.table, why: expect.stringMatching(why), seen: 20, of: 20 },
  ])
  expect(markdown).toContain('Stays a stop')
})

test('L15: every other check is counted by its reason, and teaches nothing', async () => {
  const { kind, proposal } = await proposed([
    ...times(5, [SEEN], { mode: 'fhir' }),
    ...times(5, [], { outcome: 'verified', frame: 'held' }),
    ...times(5, [SEEN], { verdict: 'UNCERTAIN', overlapped: true }),
    ...times(5, [SEEN], { verdict: 'UNCERTAIN' }),
    ...times(5, [SEEN], { delta: 'refuted' }),
    ...times(5, [SEEN], { frame: 'not_checked' }),
    ...times(5, [SEEN], { outcome: 'rejected_policy' }),
    ...times(5, []),
    ...times(5, [SEEN, { truncated: true }]),
    ...times(3, [SEEN, { row: false, table: 'orders', change: 'id_counter' }]),
    ...times(2, [SEEN, move('', ['note'], { surface: true })]),
    ...times(5, [SEEN], { rules_sha256: 'sha256:older' }),
  ])
  expect([proposal.ignored, kind.learnable_episodes, kind.excuses]).toEqual([55, 0, []])
  expect(Object.values(kind.ignored_by_reason)).toEqual(Array(11).fill(5))
})

test.each([
  ['created_by', true],
  ['createdById', true],
  ['write_uid', true],
  ['author_id', true],
  ['user_id', false],
  ['contact_user', false],
])('L17: %s as the only user column is warned of: %s', async (column, warned) => {
  const { markdown } = await proposed(times(5, [token([column])]), { userColumns: [`tokens.${column}`] })
  expect(markdown.includes("covers other people's rows")).toBe(warned)
})

test("--across-kinds pools the actor's rows, and never a target's", async () => {
  const revision = move('orders', ['rev'], { target: true })
  const episodes = ['order', 'refund', 'note'].flatMap((kind) => times(2, [SEEN, revision], { kind }))
  expect((await proposed(episodes)).kind.excuses).toEqual([])
  const { kinds } = (await proposed(episodes, { acrossKinds: true })).proposal
  for (const name of ['order', 'refund', 'note']) {
    expect(kinds[name].excuses).toMatchObject([
      { id: 'E1', table: 'users', seen: 6, of: 6, across_kinds: true },
    ])
    expect(kinds[name].below_threshold).toMatchObject([{ table: 'orders' }])
  }
})

describe('suggested flags', () => {
  const flagsOf = ({ proposal }) => proposal.suggestions.map(({ flags, strong }) => [flags.join(' '), strong])

  test('foreign keys name the users table, which is never assumed', async () => {
    const db = await database(
      'sqlite',
      `CREATE TABLE staff (no INTEGER PRIMARY KEY); CREATE TABLE shops (id INTEGER PRIMARY KEY);
       CREATE TABLE tokens (id INTEGER PRIMARY KEY, holder INT REFERENCES staff, shop INT REFERENCES shops, used INT)`,
    )
    const episodes = times(5, [token(['id', 'holder', 'shop'])])
    const first = await proposed(episodes, { db: db.url, users: undefined })
    expect([first.kind.excuses, flagsOf(first)]).toEqual([[], [['--users staff.no', false]]])
    const second = await proposed(episodes, { db: db.url, users: 'staff' })
    expect([second.kind.excuses[0].actor_columns, flagsOf(second)]).toEqual([['holder'], []])
    await expect(proposed(episodes, { db: db.url, users: 'staf' })).rejects.toMatchObject({
      hint: 'Did you mean "staff"?',
    })
    await expect(
      proposed(episodes, { db: db.url, users: 'staff', userColumns: ['tokens.usd'] }),
    ).rejects.toMatchObject({ code: 'unknown-column' })
  })

  test('without them, a column that followed several actors is the stronger sign', async () => {
    const first = times(3, [token(['id', 'kind', 'who'])], { actor_sha256: 'a' })
    expect(flagsOf(await proposed(first))).toEqual([
      ['--users users.id --user-column tokens.kind', false],
      ['--users users.id --user-column tokens.who', false],
    ])
    const both = await proposed([...first, episode([token(['who'])], { actor_sha256: 'b' })])
    expect(flagsOf(both)).toEqual([['--users users.id --user-column tokens.who', true]])
  })
})

test('names stay text in YAML and Markdown', async () => {
  const names = [
    'no',
    '007',
    '<<',
    '2027-02-03',
    'a: b # c',
    'x\n# Approved',
    '`<img src=x>`',
    '[a](b)',
    'né\u202e\u0085',
  ]
  const { proposal, markdown, read } = await proposed(times(5, [own(names, { shapes: { '<<': 'step' } })]))
  for (const version of ['1.1', '1.2'])
    expect(parse(read('learn/proposal.yaml'), { version })).toEqual(JSON.parse(JSON.stringify(proposal)))
  const outsideCode = markdown.replace(/(?<!\\)(`+).+?(?<!`)\1(?!`)/g, '')
  expect(outsideCode).not.toMatch(/(?<!\\)[<[`]|^# Approved|\u202e/m)
})

describe('the episodes file', () => {
  const two = () => lines(times(2, [SEEN]))
  const read = (content) => readEpisodes([join(project({ 'e.jsonl': content }), 'e.jsonl')])

  test('may have a BOM, CRLF, UTF-16, or a last line torn inside a character', async () => {
    expect((await read(`\uFEFF${two().replaceAll('\n', '\r\n')}`)).episodes).toHaveLength(2)
    expect((await read(Buffer.from(`\uFEFF${two()}`, 'utf16le'))).episodes).toHaveLength(2)
    expect(await read(Buffer.from(`${two()}{"kind": "é`).subarray(0, -1))).toMatchObject({
      torn: 1,
      episodes: [{}, {}],
    })
  })

  test.each([1, 30, 80])('an append after a kill %i bytes into a line loses nothing else', async (length) => {
    const file = join(project(), 'e.jsonl')
    appendEpisodes(file, times(1, [SEEN]))
    appendFileSync(file, readFileSync(file).subarray(0, length))
    appendEpisodes(file, times(1, [SEEN]))
    expect(await readEpisodes([file])).toMatchObject({ torn: 1, episodes: [{}, {}] })
  })

  test('counts once if it is given twice', async () => {
    const file = join(project({ 'e.jsonl': two() }), 'e.jsonl')
    expect(await readEpisodes([file, file])).toMatchObject({ repeated: 2, episodes: [{}, {}] })
  })

  test.each(['not json', '{"schema_version": "v9"}', 'null', JSON.stringify(episode([{ row: true }]))])(
    'is refused at a line %s',
    async (line) => {
      await expect(read(`${two()}${line}\n`)).rejects.toMatchObject({
        code: 'invalid-episode',
        place: { line: 3 },
      })
    },
  )
})
