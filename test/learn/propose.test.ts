import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { appendEpisodes, readEpisodes } from '../../src/infer/learn/episode-file.js'
import { parse as parseContract, saying } from '../contract/support.js'
import { project } from '../support/cli.js'
import { database } from '../support/databases.js'
import { CONTRACT, episode, lines, move, own, proposed, refused, SEEN, times } from './episodes.js'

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
      free_columns: [],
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
      free_columns: [],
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

test("every user column that held the actor is bound, and a token's own id is not", async () => {
  const usual = times(4, [token(['id', 'issuer', 'owner'])])
  const { kind } = await proposed([...usual, episode([token(['issuer'])])], TOKENS)
  expect(kind.excuses).toMatchObject([{ actor_columns: ['issuer', 'owner'], seen: 4 }])
  expect(kind.below_threshold).toMatchObject([{ actor_columns: ['issuer'], seen: 1 }])
})

test('max_rows is the most that one write moved', async () => {
  const { kind } = await proposed([...times(4, [visit()]), episode([visit(), visit()])], VISITS)
  expect(kind.excuses).toMatchObject([{ change: 'added', max_rows: 2 }])
})

describe("the agent's own doing", () => {
  test('a column that took a sent value once, in any check, is never proposed', async () => {
    const failed = episode([own(['theme'], { sent_columns: ['theme'] })], { kind: 'other', delta: 'refuted' })
    const { kind } = await proposed([...times(5, [own(['seen', 'theme'])]), failed])
    expect(columnsOf(kind)).toEqual([['seen']])
    expect(kind.stays_a_stop).toMatchObject([{ table: 'users', columns: ['theme'], seen: 5 }])
  })

  test('no part of a new row that holds a sent value is proposed', async () => {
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

test('columns that each meet the bar must meet it together', async () => {
  const apart = await proposed([
    ...times(2, [own(['a'])]),
    episode([own(['a', 'b'])]),
    ...times(2, [own(['b'])]),
  ])
  expect(apart.kind.excuses).toEqual([])
  expect(apart.kind.below_threshold[0].why_not).toBe('just these columns did not move together in 3 checks')
  const together = await proposed([
    episode([own(['a'])]),
    ...times(3, [own(['a', 'b'])]),
    episode([own(['b'])]),
  ])
  expect(together.kind.excuses).toMatchObject([{ columns: ['a', 'b'], seen: 3 }])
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
  ["another user's row", move('users', ['seen']), /another user's row/],
  [
    'a user whom the actor manages',
    move('users', ['seen'], { actor_columns: ['boss'] }),
    /another user's row/,
  ],
  ["a stranger's token whose id is the actor's", token(['id']), /neither/],
  [
    'a row of a table with no user column',
    move('stock', ['count'], { actor_columns: ['count'] }),
    /no known user column/,
  ],
  ['a removal', token(['owner'], { change: 'removed' }), /only a change or a new row/],
  ['an uncompared row', own([], { uncompared: true }), /not compared/],
  ['a name that reads as a wildcard', own(['*']), /wildcard/],
  ['a wildcard beside a plain name', own(['a', 'b*']), /wildcard/],
  ['a row with no columns', own([]), /not compared/],
  ['a row marked as uncompared', own(['seen'], { uncompared: true }), /not compared/],
  ["OpenAdapt's uncompared row", own(['(columns not compared)']), /not compared/],
  [
    'a row that says nothing of itself',
    { row: true, table: 'tokens', change: 'changed', columns: ['used'] },
    /neither/,
  ],
  ["a stranger's row that names a rule", token([], { rule: 'mine' }), /neither/],
  [
    "a row whose like-named column is another table's user column",
    move('stock', ['n'], { actor_columns: ['owner', 'id'] }),
    /no known user/,
  ],
  ['a sent value', own(['theme'], { sent_columns: ['theme'] }), /a request sent/],
  [
    "a target's sent user column",
    token(['owner'], { target: true, change: 'added', columns: ['owner'], sent_columns: ['owner'] }),
    /a request sent/,
  ],
  [
    "a side record's row",
    move('audit', ['at'], { target: true, rule: 'audit' }),
    /no effect or related rule/,
  ],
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

test('every other check is counted by its reason, and teaches nothing', async () => {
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
    ...times(1, [SEEN], { has_database: false }),
    ...times(1, [SEEN], { verdict: 'UNCERTAIN', contract: null }),
    ...times(1, undefined),
  ])
  expect([proposal.ignored, kind.learnable_episodes, kind.excuses]).toEqual([58, 0, []])
  expect(kind.ignored_by_reason).toEqual({
    'no route fitted': 1,
    'no database was checked': 6,
    confirmed: 5,
    'uncertain, with other writes open': 5,
    uncertain: 5,
    'the effects did not hold': 5,
    'the frame was not refuted': 5,
    'another outcome': 5,
    'no moves were listed': 6,
    'the list of moves was cut off': 5,
    'a finding was no database row': 5,
    "the contract's rules have changed since": 5,
  })
  expect(proposal.warnings[0]).toContain(
    'Nothing was learned from 5 checks during which other writes were open',
  )
})

test.each([
  ['created_by', true],
  ['createdById', true],
  ['write_uid', true],
  ['author_id', true],
  ['user_id', false],
  ['contact_user', false],
])('%s as the only user column is warned of: %s', async (column, warned) => {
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
    expect(kinds[name].below_threshold).toMatchObject([{ table: 'orders', why_not: saying('fewer than 5') }])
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
      expect(await refused(read(`${two()}${line}\n`))).toMatchObject({ code: 'invalid-episode', line: 3 })
    },
  )

  test.each([
    ['{"kind": "torn, but not last"\n\n', 'this line is not JSON'],
    ['last, but not ours', 'this line is not JSON'],
    ['[]', 'this line is no openadapt.learn-episode/v1'],
    [JSON.stringify(episode([], { kind: '' })), '"kind" is missing or misshapen'],
    [JSON.stringify(episode([{ ...SEEN, shapes: { seen: 'any' } }])), '"moves.0'],
    [JSON.stringify(episode([{ truncated: false }])), '"moves.0'],
  ])('%s is refused as %s', async (content, words) => {
    expect((await refused(read(content))).text).toContain(words)
  })

  test('may hold blank lines, and equal lines of its own', async () => {
    const line = lines([episode([SEEN])])
    expect(await read(`${line} \r\n${line}`)).toMatchObject({ torn: 0, repeated: 0, episodes: [{}, {}] })
  })

  test('must be there', async () => {
    expect((await refused(readEpisodes([join(project(), 'e.jsonl')]))).text).toContain(
      'cannot read the episodes',
    )
  })

  test('gains nothing but its lines', () => {
    const file = join(project(), 'e.jsonl')
    appendEpisodes(file, [{}, {}])
    appendEpisodes(file, [{}])
    expect(readFileSync(file, 'utf8')).toBe('{"schema_version":"openadapt.learn-episode/v1"}\n'.repeat(3))
  })
})

test("without --users no row is the actor's", async () => {
  const { kind, proposal } = await proposed(times(5, [SEEN]), { users: undefined })
  expect(kind).toMatchObject({ excuses: [], stays_a_stop: [{ why: saying('without --users') }] })
  expect([proposal.users, proposal.warnings]).toEqual([null, []])
})

test('moves of different tables, changes, relations and rules are not counted together', async () => {
  const moves = [
    own(['a']),
    own(['a'], { change: 'added' }),
    move('users', ['a'], { target: true }),
    move('users', ['a'], { target: true, rule: 'mine' }),
    move('orders', ['a'], { target: true }),
  ]
  const { kind } = await proposed(moves.map((one) => episode([one])))
  expect(kind.excuses).toEqual([])
  expect(kind.below_threshold).toHaveLength(5)
  expect(kind.below_threshold[0]).toEqual({
    table: 'orders',
    columns: ['a'],
    change: 'changed',
    relation: 'target',
    seen: 1,
    of: 5,
    why_not: 'no column moved in 3 checks',
  })
})

test('stops are listed by table, change and reason, with the columns at fault', async () => {
  const moves = [
    move('users', ['b']),
    move('users', ['a']),
    own(['c'], { uncompared: true }),
    move('stock', ['n']),
  ]
  const { kind } = await proposed(times(5, moves))
  expect(kind.stays_a_stop.map(({ columns }) => columns)).toEqual([['n'], ['a', 'b'], []])
})

test("a related rule's row is excused under that rule, and the actor's row under none", async () => {
  const rule = (name) => `{name: ${name}, table: shops, change: changed, link: {id: {same_as: orders.shop}}}`
  const { kind } = await proposed(
    times(5, [move('shops', ['at'], { target: true, rule: 'shop' }), own(['seen'], { rule: 'shop' })]),
    { files: { 'order.yaml': `${CONTRACT}frame: {related: [${rule('other')}, ${rule('shop')}]}` } },
  )
  expect([kind.excuses.map((excuse) => excuse.rule), kind.stays_a_stop]).toEqual([['shop', undefined], []])
})

test('a rare column neither widens the rows, nor takes away a shape', async () => {
  const both = own(['a', 'seen'], { shapes: { a: 'step', seen: 'clock' } })
  const { kind } = await proposed([
    ...times(3, [both]),
    episode([SEEN, own(['rare'])]),
    episode([own(['rare'])]),
  ])
  expect(kind.excuses).toMatchObject([
    {
      columns: ['a', 'seen'],
      shapes: both.shapes,
      max_rows: 1,
      columns_below_threshold: [{ column: 'rare', seen: 2 }],
    },
  ])
  expect(kind.below_threshold).toEqual([])
})

test('the most user columns that meet the bar are bound, though fewer held the actor more often', async () => {
  const { kind } = await proposed(
    [...times(2, [token(['issuer'])]), ...times(3, [token(['issuer', 'owner'])])],
    TOKENS,
  )
  expect(kind.excuses).toMatchObject([{ actor_columns: ['issuer', 'owner'], seen: 3 }])
  const apart = await proposed(
    [...times(2, [token(['issuer', 'owner'])]), ...times(3, [token(['owner'])])],
    TOKENS,
  )
  expect(apart.kind.excuses).toMatchObject([{ actor_columns: ['owner'], seen: 5 }])
})

test.each([
  ['sent_fields', 'a.b.Theme'],
  ['param_names', 'theme'],
  ['contract_fields', 'THEME'],
])("a column named in OpenAdapt's %s is never proposed", async (key, name) => {
  const { kind } = await proposed(times(5, [own(['seen', 'theMe'])], { [key]: [name] }))
  expect(columnsOf(kind)).toEqual([['seen']])
})

test("a declared new row is excused less its sent columns, and a changed row's user column can be sent", async () => {
  const order = move('orders', ['note', 'rev'], { target: true, change: 'added', sent_columns: ['note'] })
  const handed = token(['owner'], { columns: ['owner', 'used'], sent_columns: ['owner'] })
  expect(columnsOf((await proposed(times(5, [order, handed]), TOKENS)).kind)).toEqual([['rev'], ['used']])
})

test("a new row's actor column that equals a sent number does not count against other rows", async () => {
  const moves = [visit({ sent_columns: ['user_id'] }), visit({ change: 'changed', columns: ['user_id'] })]
  expect((await proposed(times(5, moves), VISITS)).kind.stays_a_stop).toEqual([])
})

test('the proposal says what it was made from, whatever the order of the episodes', async () => {
  const { mode: _mode, has_database: _database, ...bare } = episode([SEEN])
  const episodes = [
    ...times(4, [SEEN, move('stock', ['n'])], { actor_sha256: 'a', overlapped: true }),
    bare,
    episode([], { kind: 'a-first', contract: null }),
  ]
  const { proposal, kind, dir } = await proposed(episodes)
  expect(proposal).toMatchObject({
    source: ['../episodes.jsonl'],
    settings: { k: 3, n: 5, across_kinds: false },
    actor: 'a',
    episodes: 6,
    ignored: 1,
    warnings: [saying('No foreign keys were read')],
  })
  expect(kind).toMatchObject({
    contracts: [{ file: '../order.yaml', rules_sha256: parseContract(CONTRACT).rulesDigest }],
    learnable_episodes: 5,
    required: 3,
    ignored: 0,
  })
  const again = await proposed([episode([], { actor_sha256: 'b' }), ...episodes.toReversed()], { dir })
  expect([Object.keys(again.proposal.kinds), again.kind.excuses]).toEqual([
    ['a-first', 'order'],
    kind.excuses,
  ])
  expect(again.proposal.actor).toBeNull()
})

test('the proposal warns of skipped lines, blind episodes, and shared or unread contracts', async () => {
  const { sent_columns: _sent, ...blind } = SEEN
  const text = lines([
    episode([SEEN, blind]),
    episode([blind], { sent_fields: [], kind: 'refund', contract: 'order.yaml' }),
    episode([SEEN], { kind: 'refund', contract: 'gone.yaml' }),
  ])
  const dir = project({ 'order.yaml': CONTRACT, 'a.jsonl': `${text}{"kind`, 'b.jsonl': text })
  const episodes = ['a.jsonl', 'b.jsonl'].map((name) => join(dir, name))
  expect((await proposed([], { dir, episodes, users: undefined })).proposal.warnings).toEqual([
    'Skipped 1 line that had been cut short.',
    'Skipped 3 lines that an earlier file holds too.',
    saying('Of the learnable checks, 1 do not say'),
    'order and refund share a contract, so an excuse for one holds for all.',
    saying('A contract of refund could not be loaded'),
  ])
})

test('where a contract cannot be loaded, the latest episode says what its rules are', async () => {
  const ruled = [move('shops', ['at'], { target: true, rule: 'shop' })]
  const episodes = ['old', ...Array(5).fill('new')].map((rules_sha256) => episode(ruled, { rules_sha256 }))
  const { kind } = await proposed(episodes, { files: { 'order.yaml': '' } })
  expect(kind).toMatchObject({
    contracts: [{ rules_sha256: 'new' }],
    ignored: 1,
    excuses: [{ rule: 'shop' }],
  })
})

test.each([
  [{ k: 0 }, '--k 0 of --n 5 is no share'],
  [{ k: 6 }, 'is no share'],
  [{ k: 1.5 }, 'is no share'],
  [{ n: 5.5 }, 'is no share'],
  [{ out: 'episodes.jsonl' }, 'would overwrite an input'],
  [{ out: 'order.yaml' }, 'would overwrite an input'],
  [{ out: 'proposal.md' }, 'would overwrite an input'],
  [{ db: 'absent.db' }, "cannot read the database's foreign keys"],
])('%j is refused', async (options, words) => {
  const dir = project({ 'order.yaml': CONTRACT })
  const paths = ['out', 'db'].filter((key) => options[key]).map((key) => [key, join(dir, options[key])])
  const { text } = await refused(
    proposed(times(5, [SEEN]), { dir, ...options, ...Object.fromEntries(paths) }),
  )
  expect(text).toContain(words)
})

test('a file with no episode is refused', async () => {
  expect((await refused(proposed([]))).text).toMatch(/^there is no episode in .*episodes.jsonl/)
})

test('K may be N, and the .md goes beside the proposal', async () => {
  const { kind, read } = await proposed(times(5, [SEEN]), { k: 5 })
  expect([kind.excuses.length, read('learn/proposal.md')]).toEqual([1, saying('1 excuse proposed')])
})

describe('with a config', () => {
  const SCHEMA =
    'CREATE TABLE users (id INTEGER PRIMARY KEY); CREATE TABLE tokens (owner INT REFERENCES users, used INT)'
  const route = (name, { url }, file = `${name}.yaml`) => ({
    name,
    contract: { ...parseContract(CONTRACT.replace('sqlite:app.db', url)), file },
  })

  test("the routes find each kind's contracts, and those the foreign keys", async () => {
    const db = await database('sqlite', SCHEMA)
    const api = { name: 'api', contract: { ...route('api', db).contract, database: undefined } }
    const routes = [
      { name: 'order', ignore: true },
      route('order', db),
      route('order', db),
      route('unseen', db, 'order.yaml'),
      api,
    ]
    const stale = (kind) => episode([SEEN], { kind, rules_sha256: 'sha256:older' })
    const { kind, proposal } = await proposed(
      [...times(5, [token(['owner'])]), stale('gone'), stale('api')],
      { config: { routes } },
    )
    expect(kind).toMatchObject({
      contracts: [{ file: saying(/order\.yaml$/) }],
      excuses: [{ actor_columns: ['owner'] }],
    })
    expect(proposal.kinds.gone.ignored_by_reason).toEqual({ 'the config has no such route': 1 })
    expect(proposal.warnings).toEqual([saying('order and unseen share a contract')])
  })

  test('contracts on two databases are refused', async () => {
    const routes = [
      route('order', await database('sqlite', SCHEMA)),
      route('order', await database('sqlite', SCHEMA), 'b.yaml'),
    ]
    expect(await refused(proposed(times(5, [SEEN]), { config: { routes } }))).toMatchObject({
      code: 'several-databases',
      text: saying(/read several databases: .+, /),
    })
  })
})
