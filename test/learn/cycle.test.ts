import { json } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { project, readback } from '../support/cli.js'
import { database, engines } from '../support/databases.js'
import { httpServer } from '../support/http.js'
import { poster, textsUnder } from './cycle.js'

const KEY = {
  sqlite: 'INTEGER PRIMARY KEY',
  postgres: 'SERIAL PRIMARY KEY',
  mysql: 'INT AUTO_INCREMENT PRIMARY KEY',
}
const MARKERS = /zebra|90210[78]|10\.90\.2/i

/** A shop whose every save also stamps the user and the token, and logs a visit. Each record holds a marker. */
async function shop(engine) {
  const user = 'user_id INT, FOREIGN KEY (user_id) REFERENCES users (id)'
  const db = await database(
    engine,
    `CREATE TABLE users (id INT PRIMARY KEY, name TEXT, motto TEXT, seen BIGINT, saves INT);
     CREATE TABLE tokens (id INT PRIMARY KEY, secret TEXT, used BIGINT, ${user});
     CREATE TABLE visits (id ${KEY[engine]}, address TEXT, ${user});
     CREATE TABLE orders (id ${KEY[engine]}, ref TEXT, made BIGINT);
     INSERT INTO users VALUES (902107, 'zebra-ann', 'zebra', 0, 100), (902108, 'zebra-bo', 'zebra', 0, 100);
     INSERT INTO tokens VALUES (902107, 'zebra-1', 0, 902108), (2, 'zebra-2', 0, 902107)`,
  )
  const server = await httpServer(async (_, { req }) => {
    const { ref, slogan, also = '' } = await json(req)
    const now = Date.now()
    await db.exec(`INSERT INTO orders (ref, made) VALUES ('${ref}', ${now});
      UPDATE users SET seen = ${now}, saves = saves + 1 ${slogan ? `, motto = '${slogan}'` : ''} WHERE id = 902107;
      UPDATE tokens SET used = ${now} WHERE id = 2;
      INSERT INTO visits (address, user_id) VALUES ('10.90.2.107', 902107); ${also}`)
    return {}
  })
  const cwd = project({
    'order.yaml': `# A new order.
verifier: {kind: database, url: "\${SHOP_DB}"}
effects: [{kind: record_written, table: orders, count_new_only: true, match: {ref: {param: ref}}}]
not_stored: [slogan, count]
frame:
  database: {settle_s: 0.05} # The app writes nothing late.
`,
    'shadow.yaml': `{mode: sql, upstream: "${server.url}", actor: "902107", routes: [{name: order, write: POST /orders, contract: order.yaml}]}`,
  })
  const run = (...words) => readback(words, { cwd, env: { SHOP_DB: db.readerUrl } })
  const verifyRun = (body) =>
    run(
      ...`verify-run --verify order.yaml --actor 902107 --param ref=${body.ref} --json`.split(' '),
      `--out=receipts/${body.ref.slice(-1)}`,
      ...poster({ url: server.url, path: '/orders', bodies: [body] }),
    )
  return { cwd, run, verifyRun }
}

test.each(engines)(
  '%s: refuted, collected, proposed, approved, confirmed, and no value leaves',
  async (engine) => {
    const { cwd, run, verifyRun } = await shop(engine)
    const refuted = await verifyRun({ ref: 'zebra-a' })
    expect([refuted.code, refuted.json().evidence.checked.delta]).toEqual([1, 'held'])

    // On every save the agent also sends a slogan, which lands in its own `motto`. Its counts equal new ids.
    const bodies = [2, 3, 4, 5, 6].map((count) => ({
      ref: `zebra-${count}`,
      slogan: `Zebra ${count}`,
      count,
    }))
    const collected = await run(
      ...'learn collect --config shadow.yaml --quiet-s 0.1'.split(' '),
      ...poster({ path: '/orders', bodies, paced: 'learn/episodes.jsonl' }),
    )
    expect(collected).toMatchObject({ code: 0, stderr: '' })

    const proposed = await run(
      'learn',
      'propose',
      '--episodes',
      'learn/episodes.jsonl',
      '--config',
      'shadow.yaml',
      '--users',
      'users',
    )
    expect(proposed).toMatchObject({ code: 0, stderr: '' })
    const proposal = parse(textsUnder(cwd, 'learn')['learn/proposal.yaml'])
    expect(proposal.kinds.order).toMatchObject({
      learnable_episodes: 5,
      excuses: [
        {
          table: 'orders',
          relation: 'target',
          change: 'added',
          columns: ['made'],
          shapes: { made: 'clock' },
        },
        {
          table: 'tokens',
          actor_columns: ['user_id'],
          columns: ['used'],
          shapes: { used: 'clock' },
          max_rows: 1,
        },
        {
          table: 'users',
          actor_columns: ['id'],
          columns: ['saves', 'seen'],
          shapes: { saves: 'step', seen: 'clock' },
        },
        {
          table: 'visits',
          change: 'added',
          columns: ['address', 'id', 'user_id'],
          shapes: { address: 'address' },
        },
      ],
      stays_a_stop: [{ table: 'users', columns: ['motto'] }],
    })

    const approved = await run(
      'learn',
      'approve',
      'learn/proposal.yaml',
      '--by',
      'the test',
      '--config',
      'shadow.yaml',
    )
    expect(approved).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('order.yaml: now holds E1, E2, E3, E4'),
    })

    const confirmed = await verifyRun({ ref: 'zebra-b' })
    expect(confirmed.code).toBe(0)
    const mistaken = await verifyRun({
      ref: 'zebra-c',
      slogan: 'zebra again',
      also: 'UPDATE tokens SET used = 1 WHERE id = 902107',
    })
    expect(mistaken.json().evidence.frame.collateral_fields).toEqual(
      expect.arrayContaining(['tokens.used', 'users.motto']),
    )

    const files = textsUnder(cwd, 'learn', 'receipts')
    expect(JSON.parse(files['receipts/b/effect-receipt.json']).evidence.frame.learned).toMatchObject({
      proposal_sha256: proposal.proposal_sha256,
      used: ['orders', 'tokens', 'users', 'visits'].map((table) => ({ table })),
    })
    expect(Object.keys(files)).toEqual(
      expect.arrayContaining(
        ['episodes.jsonl', 'proposal.md', 'report.json', 'report.html'].map((name) => `learn/${name}`),
      ),
    )
    // The review log names the actor that the config gave. That was never read from a record.
    files['learn/events.jsonl'] = files['learn/events.jsonl'].replaceAll('"actor":"902107"', '')
    const printed = [refuted, collected, proposed, approved, confirmed, mistaken].map(
      ({ stdout, stderr }) => stdout + stderr,
    )
    const leaks = Object.entries({ ...files, ...printed }).filter(([, text]) =>
      MARKERS.test(text.replace(/[\da-f]{32,}/g, '')),
    )
    expect(leaks).toEqual([])
  },
)

test.each([
  [['propose', '--episodes', 'e.jsonl', '--schema', 's.json'], "unknown option '--schema'"],
  [['propose', '--episodes', 'e.jsonl', '--read', 'r.yaml'], "unknown option '--read'"],
  [['approve', 'p.yaml', '--by', 'me', '--manifest', 'm.yaml'], "unknown option '--manifest'"],
  [['propose', '--episodes', 'e.jsonl', '--k', '6'], '--k 6 of --n 5'],
  [['propose', '--episodes', 'e.jsonl', '--episodes', 'gone.jsonl'], 'gone.jsonl: cannot read'],
  [['propose', '--episodes', 'e.jsonl'], 'there is no episode'],
  [['approve', 'p.yaml'], '--by'],
  [['approve', 'p.yaml', '--by', 'me', '--', 'true'], 'runs no COMMAND'],
  [[], 'name a command'],
])('learn %j is refused', async (words, problem) => {
  const run = await readback(['learn', ...words], { cwd: project({ 'e.jsonl': '' }) })
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(problem) })
})
