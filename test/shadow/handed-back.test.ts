import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadShadowConfig, recordThroughProxy, scaffoldVerifier, startShadow } from '../../src/index.js'
import { post, shopProject } from './shop.js'

test('a false stop that shadow kept teaches the scaffold the row that no recording showed', async () => {
  const { app, db, dir } = await shopProject()
  // Only a rush order is announced by mail.
  app.handle = async (save, { ref }) => {
    await save()
    if (ref.startsWith('RUSH')) await db.exec('INSERT INTO mails VALUES (?)', [ref])
  }
  const order = (url, ref, shop) => post(`${url}/shops/${shop}/orders`, { ref })
  const recordings = []
  for (const [ref, shop] of [
    ['A-101', 'north'],
    ['A-102', 'south%20side'],
  ]) {
    const out = join(dir, ref)
    await recordThroughProxy({ out, upstream: app.url, db: db.url, actor: '7', settleS: 0 }, (url) =>
      order(url, ref, shop),
    )
    recordings.push(out)
  }
  const shadowed = async (ref) => {
    const out = join(dir, `for-${ref}`)
    const [check, , routes] = (await scaffoldVerifier(recordings, { out })).files
    // Nothing says which orders are announced, so a person must accept that the mail is optional.
    const text = readFileSync(check, 'utf8').replace('accepted: []', 'accepted: [miss_1]')
    writeFileSync(check, text.replace(/^ *needs_operator_confirmation: true\n/gm, ''))
    const config = await loadShadowConfig(routes, { listen: 0, quietS: 0.05, holdMs: 30_000 })
    const shadow = await startShadow({ config, out, keepRecordings: true })
    await order(shadow.url, ref, 'north')
    const [{ final, evidence }] = (await shadow.stop()).items
    if (evidence.recording) recordings.push(join(out, evidence.recording))
    return final
  }
  expect(await shadowed('RUSH-1')).toBe('REFUTED')
  expect(await shadowed('RUSH-2')).toBe('CONFIRMED')
  expect(await shadowed('A-103')).toBe('CONFIRMED')
})
