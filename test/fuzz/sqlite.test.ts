import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BrokenTree } from '../../src/sources/sqlite/btree-page.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { PageMap } from '../../src/sources/sqlite/page-map.js'
import { series } from '../sources/shared/watching.js'
import { project } from '../support/cli.js'
import { inOrder } from '../support/random-writes.js'
import { fuzz, spot, unless } from './fuzz.js'

const PAGE = 512
const FRAME = 24 + PAGE
const WILD = [0, 1, 2, 255, 2 ** 16, 2 ** 21 + 1, 2 ** 31 - 1, 2 ** 31, 2 ** 32 - 1]
/** A page of the file, or a number that is none. */
const pageNumber = fc.oneof(fc.noBias(fc.integer({ min: 1, max: 60 })), fc.constantFrom(...WILD))

/** Trees of two levels, overflow chains and a freelist; and a log of three commits on top of them. */
function sample() {
  const file = join(project(), 'app.db')
  const db = new Sqlite(file)
  db.exec(`PRAGMA page_size = ${PAGE}; PRAGMA synchronous = OFF;
    CREATE TABLE t (id INTEGER PRIMARY KEY, v); CREATE TABLE w (k PRIMARY KEY, v) WITHOUT ROWID;
    INSERT INTO t SELECT n, printf('%.*c', iif(n % 8, 60, 1900), 't') FROM ${series('sqlite', 48)};
    INSERT INTO w SELECT n, printf('%.*c', 20 * n, 'w') FROM ${series('sqlite', 12)};
    DELETE FROM t WHERE id IN (16, 24);
    PRAGMA journal_mode = WAL`)
  const main = readFileSync(file)
  db.exec(`UPDATE t SET v = 1 WHERE id = 1; UPDATE t SET v = v || 'u' WHERE id = 8;
    INSERT INTO w VALUES (99, printf('%.6000c', 'n'))`)
  const log = readFileSync(`${file}-wal`)
  db.close()
  return { file, main, log }
}

/** The periods that the mirror and the scan give for each state. SQLite itself reads the scan's copy. */
async function periodsOf(file, [first, ...states]) {
  const lay = ({ main, log }) => {
    writeFileSync(file, main)
    if (log) writeFileSync(`${file}-wal`, log)
    else rmSync(`${file}-wal`, { force: true })
  }
  lay(first)
  const sources = await Promise.all(
    ['log', 'scan'].map((method) => openDatabase({ url: `sqlite:${file}` }, { method })),
  )
  try {
    const [mirror, scan] = [await sources[0].watch({}), await sources[1].watch({})]
    const periods = []
    for (const state of states) {
      lay(state)
      periods.push([
        await unless('UnreadableError', () => mirror.next()),
        await unless('UnreadableError', () => scan.next()),
      ])
    }
    await Promise.all([mirror.close(), scan.close()])
    return periods
  } finally {
    await Promise.all(sources.map((source) => source.close()))
  }
}

/** Wherever the mirror claims to see, it must see what SQLite does. */
function expectGapOrTruth(periods) {
  for (const [period, truth] of periods) {
    if (period) expect(truth, 'SQLite cannot read what the mirror vouched for').toBeDefined()
    // From here on, their windows start at different states.
    if (Boolean(period) !== Boolean(truth)) return
    if (!period) continue
    // SQLite takes a page that is in neither file for zeros, as the mirror does, but not on its shortcut to overflow pages.
    const holes = truth.gaps.filter(({ reason }) => reason.includes('SHORT_READ'))
    const blind = new Set([...period.gaps, ...holes].map(({ table }) => table))
    const seen = ({ changes }) => inOrder(changes.filter(({ table }) => !blind.has(table)))
    expect(seen(period)).toEqual(seen(truth))
    expect(truth.gaps.filter(({ table }) => !blind.has(table))).toEqual([])
  }
}

/** Where links lie: an overflow page's or a freelist trunk's next, a trunk's leaves, a last child, a cell's end. */
const links = fc.array(
  fc.tuple(spot, fc.constantFrom(0, 0, 0, 4, 8, 12, PAGE - 4, PAGE - 5), fc.option(pageNumber)),
  {
    minLength: 1,
    maxLength: 3,
  },
)

/** A link with no target points to its own page. */
function relinked(main, list) {
  const bytes = Buffer.from(main)
  for (const [at, offset, target] of list) {
    const page = 2 + (at % (main.length / PAGE - 1))
    bytes.writeUInt32BE(target ?? page, (page - 1) * PAGE + offset)
  }
  return bytes
}

fuzz('cycles and wild links in chains, trees and the freelist give a gap or what the scan gives', 40, () => {
  const { file, main } = sample()
  return fc.asyncProperty(links, async (list) => {
    expectGapOrTruth(await periodsOf(file, [{ main }, { main: relinked(main, list) }, { main }]))
  })
})

const headerWord = fc.tuple(
  fc.constantFrom(16, 18, 20, 24, 28, 28, 32, 36, 40, 44, 52, 56, 64, 92),
  fc.oneof(pageNumber, fc.noBias(fc.nat(2 ** 32 - 1))),
)

fuzz('a wild file header or length gives a gap or what the scan gives', 30, () => {
  const { file, main } = sample()
  return fc.asyncProperty(
    fc.array(headerWord, { maxLength: 2 }),
    fc.option(spot, { freq: 2 }),
    async (words, length) => {
      const bytes = Buffer.from(main.subarray(0, length === null ? undefined : length % main.length))
      for (const [at, value] of words) if (at + 4 <= bytes.length) bytes.writeUInt32BE(value, at)
      expectGapOrTruth(await periodsOf(file, [{ main }, { main: bytes }, { main }]))
    },
  )
})

/** Sets words of frames, and then every checksum to fit. */
function forged(log, words) {
  const bytes = Buffer.from(log)
  const frames = (log.length - 32) / FRAME
  for (const [frame, offset, value] of words)
    bytes.writeUInt32BE(value, 32 + (frame % frames) * FRAME + offset)
  const word = bytes[3] & 1 ? 'readUInt32BE' : 'readUInt32LE'
  const sums = Uint32Array.of(bytes.readUInt32BE(24), bytes.readUInt32BE(28))
  for (let at = 32; at < bytes.length; at += FRAME) {
    const data = Buffer.concat([bytes.subarray(at, at + 8), bytes.subarray(at + 24, at + FRAME)])
    for (let nth = 0; nth < data.length / 4; nth++) sums[nth % 2] += data[word](4 * nth) + sums[1 - (nth % 2)]
    sums.forEach((sum, nth) => bytes.writeUInt32BE(sum, at + 16 + 4 * nth))
  }
  return bytes
}

const [PAGE_NUMBER, PAGE_COUNT] = [0, 4]
const frameWord = fc.tuple(
  spot,
  fc.constantFrom(PAGE_NUMBER, PAGE_COUNT, PAGE_COUNT, 24, 24 + 16, 24 + 28),
  pageNumber,
)

fuzz('frames with good checksums and wild numbers give a gap or what SQLite makes of them', 40, () => {
  const { file, main, log } = sample()
  expect(forged(log, [])).toEqual(log)
  return fc.asyncProperty(fc.array(frameWord, { minLength: 1, maxLength: 3 }), async (words) => {
    expectGapOrTruth(await periodsOf(file, [{ main }, { main, log: forged(log, words) }, { main }]))
  })
})

test('a file that ends inside a page is unreadable, and one with bytes after its last page is not', async () => {
  const { file, main } = sample()
  const states = [main, main.subarray(0, -100), Buffer.concat([main, Buffer.from('signed')])]
  const [[cut], [longer]] = await periodsOf(
    file,
    states.map((bytes) => ({ main: bytes })),
  )
  expect(cut).toBeUndefined()
  expect(longer).toMatchObject({ changes: [], gaps: [] })
})

test('a cell pointer that leads out of its page is a gap, and gives no made-up row', async () => {
  const { file, main } = sample()
  const leaf = main.readUInt32BE(PAGE + 8)
  const damaged = { main: relinked(main, [[leaf - 2, 8, 2 ** 32 - 1]]) }
  const periods = await periodsOf(file, [{ main }, damaged, { main }])
  for (const period of periods.flat()) expect(period).toMatchObject({ changes: [], gaps: [{ table: 't' }] })
})

test('a commit cannot make the database larger than its file and its log', async () => {
  const { file, main, log } = sample()
  const last = (log.length - 32) / FRAME - 1
  const huge = { main, log: forged(log, [[last, PAGE_COUNT, 2 ** 20]]) }
  const [[refused], [period]] = await periodsOf(file, [{ main }, huge, { main, log }])
  expect(refused).toBeUndefined()
  expect(period.changes).toHaveLength(3)
})

fuzz('any bytes in a page are mapped or are a broken tree', 1500, () => {
  const { main } = sample()
  const pagesOf = (bytes) => ({
    count: main.length / PAGE,
    size: PAGE,
    usable: PAGE,
    read: (page) => bytes.subarray((page - 1) * PAGE, page * PAGE),
  })
  const offset = fc.oneof(fc.nat(24), fc.noBias(fc.nat(PAGE - 1)))
  const run = fc.oneof(fc.uint8Array({ minLength: 1, maxLength: 9 }), fc.constant(Buffer.alloc(9, 255)))
  return fc.asyncProperty(
    fc.array(fc.tuple(spot, offset, run), { minLength: 1, maxLength: 4 }),
    async (list) => {
      const bytes = Buffer.from(main)
      const changed = new Set()
      for (const [at, start, noise] of list) {
        const page = 1 + (at % (main.length / PAGE))
        pagesOf(bytes)
          .read(page)
          .set(noise.subarray(0, PAGE - start), start)
        changed.add(page)
      }
      const outcome = (work) =>
        work.then(
          () => 'sound',
          (error) => (error instanceof BrokenTree ? 'broken' : Promise.reject(error)),
        )
      const map = await PageMap.of(pagesOf(main), [1, 2, 3])
      // Walking only what changed must find whatever a walk of everything does.
      expect(await outcome(map.advance(pagesOf(main), pagesOf(bytes), changed))).toBe(
        await outcome(PageMap.of(pagesOf(bytes), [1, 2, 3])),
      )
    },
  )
})

test('pages that are linked to many times over are a gap, and not rows without end', async () => {
  const { file, main } = sample()
  const bytes = Buffer.from(main)
  const pageAt = (page) => bytes.subarray((page - 1) * PAGE, page * PAGE)
  const leaf = pageAt(2).readUInt32BE(8)
  const levels = [2, ...[4, 5, 6, 7, 8, 9, 10].filter((page) => page !== leaf)]
  for (const [level, page] of levels.entries()) {
    const interior = pageAt(page).fill(0)
    interior.set([5, 0, 0, 0, 50, 0, 200])
    interior.writeUInt32BE(levels[level + 1] ?? leaf, 8)
    for (let cell = 0; cell < 50; cell++) interior.writeUInt16BE(200, 12 + 2 * cell)
    interior.writeUInt32BE(levels[level + 1] ?? leaf, 200)
  }
  const [[period]] = await periodsOf(file, [{ main }, { main: bytes }])
  expect(period.gaps).toContainEqual({
    table: 't',
    code: 'unreadable',
    reason: expect.stringContaining('more rows than its file'),
  })
})
