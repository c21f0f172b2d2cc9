// Many writes through `shadow`, to a small SQLite app. After `npm run build`:
//   node --expose-gc scripts/trials/shadow-soak.js [WRITES]
// A number below 1000 counts thousands. It fails unless report.json confirms each write once.
import { once } from 'node:events'
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { loadShadowConfig, startShadow } from '../../dist/index.js'
import { portOf } from '../port.js'

const AT_ONCE = 10
const given = Number(process.argv[2] ?? 10_000)
const total = AT_ONCE * Math.ceil((given < 1000 ? 1000 * given : given) / AT_ONCE)
const dir = mkdtempSync(join(tmpdir(), 'readback-soak-'))
const db = new Sqlite(join(dir, 'app.db'))
db.pragma('synchronous = OFF')
// The writes are edits, so that the database stays the same size and only readback could grow.
db.exec('CREATE TABLE notes (id INTEGER PRIMARY KEY, text TEXT)')
for (let id = 0; id < 200; id++) db.prepare("INSERT INTO notes VALUES (?, '')").run(id)
const app = createServer(async (request, response) => {
  const note = JSON.parse(Buffer.concat(await request.toArray()).toString())
  db.prepare('UPDATE notes SET text = :text WHERE id = :id').run(note)
  response.end()
})
await once(app.listen(0, '127.0.0.1'), 'listening')

writeFileSync(
  join(dir, 'note.yaml'),
  `verifier: {kind: database, url: "sqlite:${join(dir, 'app.db')}"}
effects: [{kind: record_updated, table: notes, match: {id: {param: id}}, columns: {text: {param: text}}}]`,
)
// The long hold keeps a busy machine from costing verdicts.
writeFileSync(
  join(dir, 'shadow.yaml'),
  'quiet_s: 0.2\nhold_ms: 60000\nroutes: [{write: POST /notes, contract: note.yaml}]',
)
const upstream = `http://127.0.0.1:${portOf(app)}`
const config = await loadShadowConfig(join(dir, 'shadow.yaml'), { upstream, listen: 0 })
const shadow = await startShadow({ config, out: join(dir, 'out') })
const mib = (bytes) => (bytes / 2 ** 20).toFixed(1)
async function edit(n) {
  const body = JSON.stringify({ id: n % 200, text: `Note ${n}` })
  await (await fetch(`${shadow.url}/notes`, { method: 'POST', body })).arrayBuffer()
}
try {
  for (let n = AT_ONCE; n <= total; n += AT_ONCE) {
    await Promise.all(Array.from({ length: AT_ONCE }, (_, back) => edit(n - back)))
    if (n % 1000 !== 0) continue
    globalThis.gc()
    const { heapUsed, rss } = process.memoryUsage()
    console.log(
      `${n} writes, ${Math.round(process.uptime())} s: heap ${mib(heapUsed)} MiB, RSS ${mib(rss)} MiB`,
    )
  }
} finally {
  const { counts, overhead_ms: held } = await shadow.finish()
  const { items } = JSON.parse(readFileSync(join(dir, 'out/report.json'), 'utf8'))
  const confirmed = new Set(
    items.flatMap(({ final, writes }) => (final === 'CONFIRMED' ? writes[0].seq : [])),
  )
  console.log(JSON.stringify({ ...counts, items: items.length, confirmedWrites: confirmed.size, held }))
  for (const reason of new Set(items.flatMap(({ reasons }) => reasons))) console.log(reason)
  if (items.length !== total || confirmed.size !== total) process.exitCode = 1
  app.close()
  rmSync(dir, { recursive: true })
}
