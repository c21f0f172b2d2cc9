// Runs one check through the bundle of verify-run, and saves the bytecode that it took. Loading bytecode for all that the
// bundle holds would cost every start more than the rest of readback's set-up.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { Script } from 'node:vm'
import Database from 'better-sqlite3'

const bundle = new URL('../dist/bundles/verify-run.js', import.meta.url)
const folder = mkdtempSync(join(tmpdir(), 'rehearsal-'))
const [file, contract] = ['shop.db', 'verify.yaml'].map((name) => join(folder, name))

new Database(file)
  .exec(`PRAGMA journal_mode = WAL; CREATE TABLE orders (id INTEGER PRIMARY KEY, shop int, ref text);
    CREATE TABLE shops (id INTEGER PRIMARY KEY, code text, sold int); INSERT INTO shops VALUES (1, 'S', 0)`)
  .close()
writeFileSync(
  contract,
  `verifier: {kind: database, url: ${JSON.stringify(`sqlite:${file}`)}}
effects:
  - kind: record_written
    name: order
    table: orders
    match: {ref: {param: ref}, shop: {lookup: shops.id, where: {code: S}}}
frame:
  database: {settle_s: 0}
  related:
    - {table: shops, change: changed, link: {id: {same_as: order.shop}}, columns: {sold: {step: 1}}}
`,
)
const driver = createRequire(bundle).resolve('better-sqlite3')
const write = `new (require(process.argv[1]))(process.argv[2])
  .exec("INSERT INTO orders VALUES (1, 1, 'A'); UPDATE shops SET sold = 1")`
const command = [process.execPath, '--eval', write, driver, file]
process.argv.push('verify-run', '--verify', contract, '--param', 'ref=A', '--', ...command)

const script = new Script(readFileSync(bundle, 'utf8'), { filename: bundle.href })
process.on('exit', () => {
  writeFileSync(new URL('verify-run.cache', bundle), script.createCachedData())
  rmSync(folder, { recursive: true })
})
script.runInThisContext()(createRequire(bundle), (name) => import(name), bundle)
