import { describe, expect, test } from 'vitest'
import { app, fill } from './app.js'

describe('a shop with German names, no foreign keys and parallel lists', () => {
  const shop = () =>
    app(
      `CREATE TABLE benutzer (nr INTEGER PRIMARY KEY, mail TEXT);
       CREATE TABLE kunden (nr INTEGER PRIMARY KEY, kennung TEXT, auftraege INTEGER);
       CREATE TABLE artikel (nr INTEGER PRIMARY KEY, sku TEXT, preis REAL, bestand INTEGER);
       CREATE TABLE auftraege (nr INTEGER PRIMARY KEY, kunde INTEGER, notiz TEXT, erfasser INTEGER, am DATETIME);
       CREATE TABLE positionen (auftrag INTEGER, artikel INTEGER, menge INTEGER, preis REAL);
       ${fill('benutzer', 3, "n, 'u' || n || '@example.test'")}
       ${fill('kunden', 9, "n, 'K-' || (700 + n), n % 3")}
       ${fill('artikel', 9, "n, 'A' || (100 + n), n * 1.25, 50 + n")}
       ${fill('auftraege', 20, "n, n % 9 + 1, 'alt', n % 3 + 1, '2020-01-01 10:00:00'")}`,
      (sql, { customer, note, skus, quantities }, actor) => {
        const kunde = sql('SELECT nr FROM kunden WHERE kennung = ?', customer).nr
        const nr = sql(
          "INSERT INTO auftraege VALUES (NULL, ?, ?, ?, datetime('now'))",
          kunde,
          note.trim(),
          Number(actor),
        )
        sql('UPDATE kunden SET auftraege = auftraege + 1 WHERE nr = ?', kunde)
        for (const [at, sku] of skus.entries()) {
          sql(
            'INSERT INTO positionen SELECT ?, nr, ?, preis FROM artikel WHERE sku = ?',
            nr,
            quantities[at],
            sku,
          )
          sql('UPDATE artikel SET bestand = bestand - ? WHERE sku = ?', quantities[at], sku)
        }
      },
    )(
      { actor: '1', customer: 'K-704', note: ' eilig ', skus: ['A101', 'A105'], quantities: [3, 7] },
      { actor: '2', customer: 'K-707', note: 'Rampe 2', skus: ['A102'], quantities: [4] },
      {
        actor: '1',
        customer: 'K-702',
        note: 'bis Freitag',
        skus: ['A109', 'A103', 'A104'],
        quantities: [1, 6, 2],
      },
    )
  const order = {
    actor: '3',
    customer: 'K-709',
    note: 'neu ',
    skus: ['A106', 'A107', 'A108', 'A101'],
    quantities: [9, 1, 1, 5],
  }

  test('confirms a longer order by a third user', async () => {
    const check = await shop()
    expect([check.misses, check.unchecked, await check.stops(order)]).toEqual([[], [], []])
    expect(check.effects[0].keys.table).toBe('auftraege')
  })

  test.each([
    'UPDATE auftraege SET kunde = 1 WHERE nr = 24',
    'UPDATE auftraege SET erfasser = 1 WHERE nr = 24',
    'UPDATE positionen SET menge = 8 WHERE auftrag = 24 AND menge = 9',
    'UPDATE positionen SET preis = 0.5 WHERE auftrag = 24 AND menge = 9',
    'DELETE FROM positionen WHERE auftrag = 24 AND menge = 9',
    'UPDATE artikel SET bestand = bestand + 1 WHERE nr = 6',
    'UPDATE artikel SET bestand = bestand - 1 WHERE nr = 2',
  ])('refutes %s', async (spoil) => {
    expect(await (await shop()).verdict(order, spoil)).toBe('REFUTED')
  })
})

test('a tracker that knows users by name and keeps its history under a composite key', async () => {
  const check = await app(
    `CREATE TABLE ticket (id INTEGER PRIMARY KEY, summary TEXT, reporter TEXT, changetime INTEGER);
     CREATE TABLE ticket_change (ticket INTEGER, time INTEGER, author TEXT, field TEXT, oldvalue TEXT, newvalue TEXT,
       PRIMARY KEY (ticket, time, field));
     ${fill('ticket', 8, "n, 'Old ' || n, 'kim', 5")}`,
    (sql, { number, summary, comment }, actor) => {
      const now = BigInt(Date.now()) * 1000n
      const ordinal =
        sql("SELECT count(*) AS n FROM ticket_change WHERE ticket = ? AND field = 'comment'", number).n + 1
      sql(
        "INSERT INTO ticket_change SELECT id, ?, ?, 'summary', summary, ? FROM ticket WHERE id = ?",
        now,
        actor,
        summary,
        number,
      )
      sql(
        "INSERT INTO ticket_change VALUES (?, ?, ?, 'comment', ?, ?)",
        number,
        now,
        actor,
        String(ordinal),
        comment,
      )
      sql('UPDATE ticket SET summary = ?, changetime = ? WHERE id = ?', summary, now, number)
    },
    { number: 'ticket' },
  )(
    { actor: 'kim', number: '2', summary: 'Paper jam', comment: 'Seen twice' },
    { actor: 'kim', number: '5', summary: 'No toner', comment: 'Ordered more' },
    { actor: 'kim', number: '5', summary: 'Wrong tray', comment: 'Moved it' },
  )
  const edit = { actor: 'lee', number: '7', summary: 'Fan noise', comment: 'Cleaned' }
  expect(check.effects[0].keys).toMatchObject({ kind: 'record_updated', table: 'ticket' })
  expect(check.accounts.questions.map(({ name }) => name)).toEqual(['ticket_change.oldvalue'])
  check.accepted.push('ticket_change.oldvalue')
  expect(await check.stops(edit)).toEqual([])
  expect(
    await check.verdict(
      { ...edit, summary: 'Fan' },
      "UPDATE ticket_change SET author = 'kim' WHERE newvalue = 'Fan'",
    ),
  ).toBe('REFUTED')
})

test('an app with UUID keys, camel case, a soft delete and an audit row in JSON', async () => {
  const uuid = (table, n) => `${String(table).repeat(8)}-0000-4000-8000-${String(n).padStart(12, '0')}`
  const uuids = (table) => `'${uuid(table, 0).slice(0, -1)}' || n`
  const check = await app(
    `CREATE TABLE "User" (id TEXT PRIMARY KEY, email TEXT);
     CREATE TABLE "Card" (id TEXT PRIMARY KEY, title TEXT, "deletedAt" DATETIME, "deletedById" TEXT REFERENCES "User");
     CREATE TABLE "Audit" (id TEXT PRIMARY KEY, "subjectId" TEXT, "userId" TEXT REFERENCES "User", payload TEXT);
     ${fill('"User"', 3, `${uuids(1)}, n || '@example.test'`)}
     ${fill('"Card"', 6, `${uuids(2)}, 'Card "' || n || '"', NULL, NULL`)}`,
    (sql, { card }, actor) => {
      const { title } = sql(
        'UPDATE "Card" SET "deletedAt" = ?, "deletedById" = ? WHERE id = ? RETURNING title',
        new Date().toISOString(),
        actor,
        card,
      )
      sql(
        'INSERT INTO "Audit" VALUES (?, ?, ?, ?)',
        crypto.randomUUID(),
        card,
        actor,
        JSON.stringify({ event: 'deleted', title }),
      )
    },
    { card: 'cards' },
  )(...[1, 2, 3].map((n) => ({ actor: uuid(1, 1), card: uuid(2, n) })))
  expect(await check.stops({ actor: uuid(1, 2), card: uuid(2, 4) })).toEqual([])
  const spoil = `UPDATE "Audit" SET payload = '{}' WHERE "subjectId" = '${uuid(2, 5)}'`
  expect(await check.verdict({ actor: uuid(1, 2), card: uuid(2, 5) }, spoil)).toBe('REFUTED')
})

describe('a blog with slugs, a link to itself, key-value rows and a job queue', () => {
  const blog = (queue) =>
    app(
      `CREATE TABLE wp_posts (ID INTEGER PRIMARY KEY, post_title TEXT, post_name TEXT, guid TEXT, post_status TEXT);
       CREATE TABLE wp_postmeta (meta_id INTEGER PRIMARY KEY, post_id INTEGER, meta_key TEXT, meta_value TEXT);
       CREATE TABLE jobs (id INTEGER PRIMARY KEY, task TEXT);
       ${fill('wp_posts', 4, "n, 'Old', 'old-' || n, 'http://blog.test/?p=' || n, 'publish'")}`,
      (sql, { title, mood }) => {
        const id = sql(
          "INSERT INTO wp_posts VALUES (NULL, ?, ?, NULL, 'draft')",
          title,
          title.toLowerCase().replace(/\W+/g, '-'),
        )
        sql("UPDATE wp_posts SET guid = 'http://blog.test/?p=' || ID WHERE ID = ?", id)
        sql("INSERT INTO wp_postmeta VALUES (NULL, ?, 'mood', ?), (NULL, ?, '_pingme', '1')", id, mood, id)
        if (queue) sql("INSERT INTO jobs SELECT NULL, 'rebuild ' || (37 * count(*) + 110) FROM jobs")
      },
    )
  const posts = [
    { title: 'First Light', mood: 'calm' },
    { title: 'On the Road', mood: 'tired' },
    { title: 'Home Again', mood: 'glad' },
  ]
  const post = { title: 'New Year', mood: 'hopeful' }

  test.each([1, 3])('follows every value from %i recordings', async (count) => {
    const check = await blog(false)(...posts.slice(0, count))
    expect(await check.stops(post)).toEqual([])
    for (const [at, spoil] of [
      "UPDATE wp_posts SET post_name = 'x' WHERE ID = (SELECT max(ID) FROM wp_posts)",
      "UPDATE wp_posts SET guid = 'x' WHERE ID = (SELECT max(ID) FROM wp_posts)",
      "UPDATE wp_postmeta SET meta_value = 'x' WHERE meta_id = (SELECT max(meta_id) - 1 FROM wp_postmeta)",
    ].entries()) {
      expect(await check.verdict({ ...post, title: `Day ${at}` }, spoil), spoil).toBe('REFUTED')
    }
  })

  test('a row with no tie keeps the check a draft, with the narrowest opt-in', async () => {
    const check = await blog(true)(...posts)
    expect(check.misses).toEqual(['rows of jobs were added in 3 of 3 recordings, with no tie to the write'])
    expect(check.optIn).toEqual({ allow_tables: ['jobs'] })
    expect(await check.verdict(post)).toBe('REFUTED')
  })
})

test('a transfer moves two balances by the sent amount, in cents', async () => {
  const check = await app(
    `CREATE TABLE account (id INTEGER PRIMARY KEY, iban TEXT, cents INTEGER);
     CREATE TABLE transfer (id INTEGER PRIMARY KEY, from_id INTEGER REFERENCES account, to_id INTEGER REFERENCES account, cents INTEGER);
     ${fill('account', 6, "n, 'NO0' || n, 100000")}`,
    (sql, { from, to, amount }) => {
      const cents = Math.round(amount * 100)
      const ids = [-1, 1].map(
        (sign, at) =>
          sql(
            'UPDATE account SET cents = cents + ? WHERE iban = ? RETURNING id',
            sign * cents,
            [from, to][at],
          ).id,
      )
      sql('INSERT INTO transfer VALUES (NULL, ?, ?, ?)', ...ids, cents)
    },
  )(
    { from: 'NO01', to: 'NO02', amount: '12.50' },
    { from: 'NO03', to: 'NO01', amount: '7.05' },
    { from: 'NO04', to: 'NO05', amount: '99.99' },
  )
  const transfer = { from: 'NO06', to: 'NO02', amount: '0.75' }
  expect(await check.stops(transfer)).toEqual([])
  expect(await check.verdict(transfer, 'UPDATE account SET cents = cents + 1 WHERE id = 2')).toBe('REFUTED')
})
