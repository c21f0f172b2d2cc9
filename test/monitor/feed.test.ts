import { expect, onTestFinished, test, vi } from 'vitest'
import { Feed } from '../../src/monitor/feed.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { database } from '../support/databases.js'

test('a pinned snapshot answers as it stood, whatever later polls show', async () => {
  const db = await database(
    'sqlite',
    "CREATE TABLE t (id TEXT PRIMARY KEY, v TEXT); INSERT INTO t VALUES ('a', 'x'), ('b', 'x'), ('c', 'y')",
  )
  const source = await openDatabase({ url: db.url })
  const feed = new Feed(() => source.watch())
  onTestFinished(() => feed.close().then(source.close))
  await feed.next()
  const pinned = feed.pin()
  for (const sql of [
    "DELETE FROM t WHERE id = 'a'",
    "UPDATE t SET v = iif(v = 'x', 'y', 'x')",
    "INSERT INTO t VALUES ('d', 'x')",
  ]) {
    await db.exec(sql)
    await feed.next()
  }
  const { rows } = await pinned.read({ table: 't', where: { v: ['x'] } })
  expect(rows.map(({ id, v }) => id + v).sort()).toEqual(['ax', 'bx', 'cy'])

  await db.exec('ALTER TABLE t ADD w TEXT')
  await feed.next()
  expect(await pinned.read({ table: 't', where: {} })).toHaveProperty('gap')
})

test('an answer that is kept follows the edits of its rows, and the rows that join or leave it', async () => {
  const db = await database(
    'sqlite',
    "CREATE TABLE t (id TEXT PRIMARY KEY, k TEXT, v TEXT); INSERT INTO t VALUES ('a', 'x', '0'), ('b', 'y', '0')",
  )
  const source = await openDatabase({ url: db.url })
  const feed = new Feed(() => source.watch())
  onTestFinished(() => feed.close().then(source.close))
  const seen = []
  for (const sql of [
    "UPDATE t SET v = '0'",
    "UPDATE t SET v = '1'",
    "UPDATE t SET k = 'x' WHERE id = 'b'",
    "INSERT INTO t VALUES ('c', 'x', '2')",
    "DELETE FROM t WHERE id = 'a'",
  ]) {
    await db.exec(sql)
    await feed.next()
    const { rows } = await feed.pin().read({ table: 't', where: { k: ['x'] } })
    seen.push(
      rows
        .map(({ id, v }) => id + v)
        .sort()
        .join(),
    )
  }
  expect(seen).toEqual(['a0', 'a1', 'a1,b1', 'a1,b1,c2', 'b1,c2'])
})

test('a row that has just moved is not read again, if its integer key is all that is asked', async () => {
  const db = await database(
    'sqlite',
    "CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'x'), (2, 'x'), (3, 'x')",
  )
  const source = await openDatabase({ url: db.url })
  const watch = await source.watch()
  const read = vi.spyOn(watch, 'read')
  const feed = new Feed(undefined, watch)
  onTestFinished(() => feed.close().then(source.close))
  const valuesAt = async (snapshot, ...id) =>
    (await snapshot.read({ table: 't', where: { id } })).rows.map(({ v }) => v)
  const earlier = feed.pin()
  await db.exec("UPDATE t SET v = 'y' WHERE id = 1; DELETE FROM t WHERE id = 2")
  await feed.next()
  expect([await valuesAt(feed.pin(), '1'), await valuesAt(feed.pin(), '2')]).toEqual([['y'], []])
  expect(await valuesAt(earlier, '2')).toEqual(['x'])
  expect(read).not.toHaveBeenCalled()
  expect([await valuesAt(feed.pin(), '3'), await valuesAt(feed.pin(), '1', '3')]).toEqual([['x'], ['y', 'x']])
})
