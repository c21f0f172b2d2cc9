// An app with no busy timeout. Every committed state has one value in all rows, and never a negative one.
import { setTimeout as sleep } from 'node:timers/promises'
import Sqlite from 'better-sqlite3'

const [file, pragmas, style] = process.argv.slice(2)
const open = () =>
  new Sqlite(file, { timeout: 0 }).exec(`PRAGMA synchronous = OFF; PRAGMA cache_size = 5; ${pragmas}`)
let db = open()
let stop = false
process.on('message', () => (stop = true))
let round = 0
while (!stop) {
  // With so small a cache, pages reach the file before the transaction ends.
  db.exec('BEGIN; UPDATE t SET v = -1')
  await sleep(2)
  db.exec(`ROLLBACK; BEGIN; UPDATE t SET v = ${++round} WHERE id % 2 = 0`)
  await sleep(2)
  db.exec(`UPDATE t SET v = ${round} WHERE id % 2 = 1; COMMIT`)
  if (style === 'truncate' && round % 2 === 0) db.pragma('wal_checkpoint(TRUNCATE)')
  if (style === 'reconnect') db.close()
  if (round === 1) process.send('writing')
  await sleep(round % 4 === 0 ? 25 : 1)
  if (style === 'reconnect') db = open()
}
process.send(round, () => process.disconnect())
