import { closeSync, openSync, readFileSync, writeFileSync, writeSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { readCommits, startOfLog } from '../../../src/sources/sqlite/wal.js'
import { project } from '../../support/cli.js'
import { inOrder } from '../../support/random-writes.js'
import { dice } from '../differential/dice.js'
import { brief, plainScanOf, series, watchOn } from '../shared/watching.js'
import { app, besideScan, WAL } from './app.js'

const ROUNDS = Number(process.env.READBACK_WINDOWS ?? 120)
const PAGE = 512

function orUnreadable(period) {
  return period.catch((error) => {
    if (error.name !== 'UnreadableError') throw error
  })
}

function overwrite(file, bytes, position = 0) {
  const descriptor = openSync(file, 'r+')
  writeSync(descriptor, bytes, 0, bytes.length, position)
  closeSync(descriptor)
}

/** Aims at headers, cell pointers and links between pages, where one byte does the most harm. */
function spoiled(whole, roll) {
  const bytes = Buffer.from(whole)
  const somePage = () => roll.below(bytes.length / PAGE)
  const withChildren = Array.from({ length: 30 }, somePage).find((page) =>
    [2, 5].includes(bytes[page * PAGE]),
  )
  const start = PAGE * roll.pick([somePage(), somePage(), withChildren ?? 0, withChildren ?? 0, 0])
  const cell = start + (bytes.readUInt16BE(start + 12) % (PAGE - 4))
  roll.pick([
    () => bytes.writeUInt8(roll.below(256), start + roll.below(start ? 16 : 116)),
    () => bytes.writeUInt8(roll.below(256), start + roll.below(PAGE)),
    () => bytes.writeUInt32BE(somePage(), roll.pick([start, start + 8, cell])),
    () => whole.subarray(PAGE * somePage()).copy(bytes, start, 0, PAGE),
  ])()
  return bytes
}

test.each(['log', 'scan'])(
  'under %s, damaged pages give a gap or what reading every row gives',
  async (method) => {
    const { db, file, ...place } = app(`PRAGMA page_size = ${PAGE}`)
    db.exec(`DELETE FROM t WHERE id > 12;
      CREATE TABLE u (id INTEGER PRIMARY KEY AUTOINCREMENT, v); CREATE TABLE w (k PRIMARY KEY, v) WITHOUT ROWID;
      INSERT INTO u SELECT 3 * n, printf('%.60c', 'u') FROM ${series('sqlite', 80)};
      INSERT INTO w SELECT n, printf('%.*c', 9 * n, 'w') FROM ${series('sqlite', 20)}; VACUUM`).close()
    const whole = readFileSync(file)
    const [{ watch }, scan] = [await watchOn(place, { method }), await plainScanOf(place)]
    const roll = dice(11)
    const tally = { gaps: 0, changes: 0 }
    for (let round = 0; round < 2 * ROUNDS; round++) {
      overwrite(file, round % 2 ? whole : spoiled(whole, roll))
      const [period, truth] = [await orUnreadable(watch.next()), await orUnreadable(scan.next())]
      expect(Boolean(period), `round ${round}`).toBe(Boolean(truth))
      if (!period) continue
      const blind = new Set(period.gaps.map(({ table }) => table))
      const seen = ({ changes }) => inOrder(changes.filter(({ table }) => !blind.has(table)))
      expect(seen(period), `round ${round}`).toEqual(seen(truth))
      expect([period.structure, period.gaps], `round ${round}`).toEqual([
        truth.structure,
        expect.arrayContaining(truth.gaps.map(({ table }) => expect.objectContaining({ table }))),
      ])
      tally.gaps += blind.size
      tally.changes += period.changes.length
    }
    expect(Math.min(tally.gaps, tally.changes)).toBeGreaterThan(ROUNDS / 10)
  },
  120_000 + 500 * ROUNDS,
)

test('a damaged log is unreadable, never an older state, and the next period covers the time', async () => {
  const { db, file, ...place } = app(WAL)
  db.pragma('wal_checkpoint(TRUNCATE)')
  const { watch } = await watchOn(place, { method: 'log' })
  const roll = dice(12)
  for (let round = 1, known = 0; round <= 12; round++) {
    db.exec(`UPDATE t SET v = ${round} WHERE id = 1; UPDATE t SET v = ${round} WHERE id = 300`)
    const log = readFileSync(`${file}-wal`)
    const at = round % 3 ? known + roll.below(log.length - known) : roll.below(32)
    overwrite(`${file}-wal`, Buffer.of(log[at] ^ (1 << roll.below(8))), at)
    await expect(watch.next()).rejects.toThrow('its write-ahead log is damaged')
    overwrite(`${file}-wal`, log)
    expect(brief(await watch.next())).toEqual(['t changed v', 't changed v'])
    known = log.length
  }
})

async function commitsOf(file, log) {
  writeFileSync(`${file}-wal`, log)
  const pages = new Map()
  const start = log.length >= 32 ? startOfLog(log.subarray(0, 32), PAGE) : undefined
  const cursor =
    start && (await readCommits(file, start, (page, bytes) => pages.set(page, bytes.toString('hex'))))
  return cursor && { frames: cursor.frames, pageCount: cursor.pageCount, pages }
}

function smallLog() {
  const { db, file } = app(`PRAGMA page_size = ${PAGE}; ${WAL}`)
  db.pragma('wal_checkpoint(TRUNCATE)')
  const ends = [32]
  for (let id = 1; id < 6; id++) {
    db.exec(`UPDATE t SET v = ${id} WHERE id <= ${id}`)
    ends.push(readFileSync(`${file}-wal`).length)
  }
  return { log: readFileSync(`${file}-wal`), ends, copy: join(project(), 'copy.db') }
}

test('with no index beside it, a log ends at the last commit before the damage, as it does for SQLite', async () => {
  const { log, ends, copy } = smallLog()
  const roll = dice(13)
  for (let round = 0; round < ROUNDS; round++) {
    const at = roll.below(roll.oneIn(8) ? 60 : log.length)
    const flipped = Buffer.from(log).fill(log[at] ^ (1 + roll.below(255)), at, at + 1)
    const end = ends.findLast((one) => one <= at)
    const found = await commitsOf(copy, roll.oneIn(2) ? flipped : log.subarray(0, at))
    expect(found?.frames).toBe(end && (end - 32) / (24 + PAGE))
    expect(found).toEqual(end && (await commitsOf(copy, log.subarray(0, end))))
  }
})

test('a log from a big-endian machine is read alike', async () => {
  const { log, copy } = smallLog()
  const other = Buffer.from(log)
  other.writeUInt32BE(0x377f0683)
  const sums = new Uint32Array(2)
  const seal = (at, ...parts) => {
    const data = Buffer.concat(parts.map(([from, length]) => other.subarray(from, from + length)))
    for (let word = 0; word < data.length / 4; word++)
      sums[word % 2] += data.readUInt32BE(4 * word) + sums[1 - (word % 2)]
    sums.forEach((sum, index) => other.writeUInt32BE(sum, at + 4 * index))
  }
  seal(24, [0, 24])
  for (let at = 32; at < other.length; at += 24 + PAGE) seal(at + 16, [at, 8], [at + 24, PAGE])
  const expected = await commitsOf(copy, log)
  expect(expected.frames).toBeGreaterThan(4)
  expect(await commitsOf(copy, other)).toEqual(expected)
})

test('a backup that is copied over the file is seen, though the log goes on', async () => {
  const place = app(WAL)
  place.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  const backup = readFileSync(place.file)
  place.exec(
    'UPDATE t SET v = 1 WHERE id = 200; PRAGMA wal_checkpoint(TRUNCATE); UPDATE t SET v = 1 WHERE id = 1',
  )
  const { after } = await besideScan(place)
  overwrite(place.file, backup)
  const { changes } = await after('UPDATE t SET v = 2 WHERE id = 1')
  expect(changes.map(({ key }) => key.id.num).sort()).toEqual(['1', '200'])
})
