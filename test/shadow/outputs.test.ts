import { createHash } from 'node:crypto'
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { ReportFiles } from '../../src/gateways/shadow/report-files.js'
import { loadShadowConfig, startShadow } from '../../src/index.js'
import { loadRecording } from '../../src/recording/load-recording.js'
import { jsonLines, ORDER_ROUTE, post, shadowed } from './shop.js'

vi.setConfig({ testTimeout: 60_000 })
const checks = (shop, count) =>
  vi.waitFor(() => expect(shop.checked).toHaveLength(count), { timeout: 30_000, interval: 10 })
const sha256 = (text) => createHash('sha256').update(text).digest('hex')
const bySession = {
  cookie: 'sid',
  lookup: 'sessions.clerk',
  where: { token_sha256: { param: 'credential_sha256' } },
}
const byToken = { header: 'Authorization', pattern: '^Bearer (.+)', map: { 'MARKER-token': '8' } }

test('the actor is told by the first rule that fits, and no value or credential is kept', async () => {
  const shop = await shadowed({
    rules: 'not_stored: [q]',
    config: { actor: [bySession, byToken], receipts: true },
  })
  await shop.db.exec('INSERT INTO sessions VALUES (?, ?)', [sha256('MARKER-session'), '7'])
  await shop.db.exec("INSERT INTO shops VALUES ('MARKER-path', 0)")
  const sends = [
    [(save) => save('7'), { cookie: 'a=b; sid=MARKER-session' }],
    [(save) => save('8'), { cookie: 'sid=MARKER-stale', authorization: 'Bearer MARKER-token' }],
    [(save) => save('MARKER-clerk'), { authorization: 'Bearer MARKER-token' }],
    [(save) => save('7'), { authorization: 'Bearer MARKER-unknown' }],
  ]
  for (const [n, [handle, headers]] of sends.entries()) {
    shop.app.handle = handle
    await shop.send(
      '/shops/MARKER-path/orders?q=MARKER-query',
      { ref: `MARKER-${n}`, ...(n === 3 && { 'MARKER@example.test': 1 }) },
      headers,
    )
    await checks(shop, n + 1)
  }
  shop.app.handle = () => 200
  await shop.send('/people/MARKER-path', {})
  await shop.shadow.stop()
  expect(shop.checked.map(({ verdict, actor }) => `${verdict} ${actor}`)).toEqual([
    'CONFIRMED 7',
    'CONFIRMED 8',
    'REFUTED 8',
    'UNCERTAIN undefined',
    'UNCERTAIN undefined',
  ])
  const files = readdirSync(shop.out, { recursive: true }).filter((file) =>
    statSync(join(shop.out, file)).isFile(),
  )
  const found = files.flatMap((file) =>
    [...readFileSync(join(shop.out, file), 'utf8').matchAll(/MARKER-\w+/g)].map(
      ([marker]) => `${file} ${marker}`,
    ),
  )
  expect(new Set(found)).toEqual(new Set(['events.jsonl MARKER-path']))
  expect(statSync(join(shop.out, 'events.jsonl')).mode & 0o777).toBe(0o600)
  const receipts = shop.checked.flatMap(({ item }) => item.evidence?.receipt ?? [])
  const outcomes = receipts.map(
    (file) => JSON.parse(readFileSync(join(shop.out, file), 'utf8')).receipt.outcome,
  )
  expect(outcomes).toEqual(['verified', 'verified', 'reconciliation_required'])
})

test('a later run appends its events, past a torn line, under ids of its own', async () => {
  const shop = await shadowed()
  await shop.order('A')
  await shop.shadow.stop()
  const file = join(shop.out, 'events.jsonl')
  const [invoked, result] = jsonLines(file)
  const shared = {
    extension: 'readback',
    stream: 'review',
    requestId: shop.checked[0].id,
    contractDigest: shop.checked[0].contract.digest,
  }
  expect(invoked).toMatchObject({
    ...shared,
    event: 'authorizer_link.invoked',
    link: 'readback',
    kind: 'order',
    actor: '7',
    method: 'POST',
    path: '/shops/north/orders',
  })
  expect(result).toMatchObject({
    ...shared,
    event: 'readback.result',
    resultKind: 'judgment',
    verdict: 'allow',
  })

  appendFileSync(file, '{"torn')
  const again = await startShadow({
    config: await loadShadowConfig(join(shop.dir, 'shadow.yaml')),
    out: shop.out,
  })
  shop.app.handle = () => 201
  await post(`${again.url}/shops/north/orders`, { ref: 'B' })
  expect(await again.stop()).toMatchObject({ checks: 1, refuted_by_kind: { order: 1 } })
  const later = readFileSync(file, 'utf8')
    .trimEnd()
    .split('\n')
    .slice(3)
    .map((line) => JSON.parse(line))
  expect(later).toMatchObject([{ link: 'readback' }, { verdict: 'deny' }])
  expect(later[0].requestId).not.toBe(invoked.requestId)
})

test('a hook that throws stops nothing, and names are escaped in the page', async () => {
  const onChecked = vi.fn().mockRejectedValue(new Error('no room'))
  const shop = await shadowed(
    { config: { routes: [{ ...ORDER_ROUTE, name: '<b>order</b>' }] } },
    { onChecked },
  )
  for (const ref of ['A', 'B']) await shop.order(ref)
  const report = await shop.shadow.stop()
  expect(report).toMatchObject({ counts: { CONFIRMED: 2, PENDING: 0 }, errors: ['a hook failed: no room'] })
  expect(onChecked).toHaveBeenCalledTimes(2)
  expect(JSON.parse(readFileSync(join(shop.out, 'report.json'), 'utf8'))).toEqual(report)
  const page = readFileSync(join(shop.out, 'report.html'), 'utf8')
  expect(page).toContain('&#60;b&#62;order')
  expect(page).not.toContain('<b>order')
})

test('no verdict is lost while the report cannot be written', async () => {
  const shop = await shadowed()
  const report = join(shop.out, 'report.json')
  rmSync(report)
  mkdirSync(report)
  await shop.order('A')
  await checks(shop, 1)
  rmSync(report, { recursive: true })
  await shop.order('B')
  expect(await shop.verdicts()).toEqual(['CONFIRMED', 'CONFIRMED'])
  expect((await shop.shadow.stop()).errors).toEqual([expect.stringContaining('EISDIR')])
})

test('a verdict does not wait for long reports, which catch up by themselves', async () => {
  const shop = await shadowed()
  const { write } = ReportFiles.prototype
  const { now } = performance
  let lostMs = 0
  vi.spyOn(performance, 'now').mockImplementation(() => now.call(performance) + lostMs)
  vi.spyOn(ReportFiles.prototype, 'isLong', 'get').mockReturnValue(true)
  const writing = vi.spyOn(ReportFiles.prototype, 'write').mockImplementationOnce(async function (...args) {
    await write.apply(this, args)
    lostMs += 10_000
  })
  onTestFinished(() => void vi.restoreAllMocks())
  const reported = () => JSON.parse(readFileSync(join(shop.out, 'report.json'), 'utf8')).items.length
  await shop.order('A')
  await vi.waitUntil(() => lostMs > 0, 30_000)
  await shop.order('B')
  await checks(shop, 2)
  expect([jsonLines(join(shop.out, 'checks.jsonl')).length - 1, reported()]).toEqual([2, 1])
  lostMs += 1_000_000
  await vi.waitFor(() => expect(reported()).toBe(2), 30_000)
  expect(writing).toHaveBeenCalledTimes(2)
})

test('keepRecordings saves a refuted write with its rows, and no other', async () => {
  const shop = await shadowed({}, { keepRecordings: true })
  await shop.order('A')
  await checks(shop, 1)
  shop.app.handle = (save) => save().then(() => shop.db.exec("INSERT INTO mails VALUES ('B')"))
  await shop.order('B', { authorization: 'Bearer MARKER-token' })
  const [, { evidence }] = await shop.items()
  expect(readdirSync(join(shop.out, 'recordings'))).toHaveLength(1)
  const recording = await loadRecording(join(shop.out, evidence.recording))
  expect(recording.meta).toMatchObject({ actor: '7', params: { ref: 'B', shop: 'north' } })
  expect(recording.exchanges).toMatchObject([{ method: 'POST', status: 201, body: '{"ref":"B"}' }])
  expect(recording.database.period.changes.map(({ table }) => table).sort()).toEqual([
    'mails',
    'orders',
    'shops',
  ])
  expect(recording.database.before.orders.rows).toMatchObject([{ ref: 'A' }])
  expect(JSON.stringify(recording)).not.toContain('MARKER')
})
