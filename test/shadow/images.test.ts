import { expect, onTestFinished, test } from 'vitest'
import { Images } from '../../src/gateways/shadow/images.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { database } from '../support/databases.js'

test('a pinned image answers as it stood, whatever later images show', async () => {
  const db = await database(
    'sqlite',
    "CREATE TABLE t (id TEXT PRIMARY KEY, v TEXT); INSERT INTO t VALUES ('a', 'x'), ('b', 'x'), ('c', 'y')",
  )
  const images = new Images(await openDatabase({ url: db.url }), [])
  onTestFinished(() => images.close())
  await images.next()
  const pinned = images.pin()
  for (const sql of [
    "DELETE FROM t WHERE id = 'a'",
    "UPDATE t SET v = iif(v = 'x', 'y', 'x')",
    "INSERT INTO t VALUES ('d', 'x')",
  ]) {
    await db.exec(sql)
    await images.next()
  }
  const { rows } = await pinned.read({ table: 't', where: { v: ['x'] } })
  expect(rows.map(({ id, v }) => id + v).sort()).toEqual(['ax', 'bx', 'cy'])

  await db.exec('ALTER TABLE t ADD w TEXT')
  await images.next()
  expect(await pinned.read({ table: 't', where: {} })).toHaveProperty('gap')
})
