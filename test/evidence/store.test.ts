import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { expect, test } from 'vitest'
import { EvidenceStore } from '../../src/evidence/evidence-store.js'
import { readEvidence } from '../../src/evidence/read-evidence.js'
import { project } from '../support/cli.js'

const evidence = (id, verdict = 'CONFIRMED') => ({
  id,
  at: '2030-01-01T00:00:00.000Z',
  kind: 'order',
  verdict,
  causes:
    verdict === 'CONFIRMED' ? [] : [{ code: 'stray-row', text: 'a row was added to bills', about: 'bills' }],
  requests: [],
  sent: { note: `note of ${id}.`.padEnd(1500) },
  rows: [],
  rowsLeftOut: 0,
  coverage: 'own',
})

test('the folder is private and ignored by git', async () => {
  const folder = join(project(), '.readback')
  const store = await EvidenceStore.open(folder)
  store.add([evidence('a')])
  const modes = readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)
  store.close()
  expect(new Set(modes)).toEqual(new Set([0o600]))
  expect(readFileSync(join(folder, '.gitignore'), 'utf8')).toBe('*\n')
})

test.each([
  ['confirmed writes go before an older stop', (at) => (at === 0 ? 'REFUTED' : 'CONFIRMED'), true],
  ['stops go once they fill it', () => 'REFUTED', false],
])('the file stays within its size: %s', async (_, verdictOf, keepsFirst) => {
  const folder = project()
  const store = await EvidenceStore.open(folder, 400_000)
  for (let at = 0; at < 1000; at++) store.add([evidence(`w${at}`, verdictOf(at))])
  expect([store.get('w0') !== undefined, store.get('w1'), store.get('w999').id]).toEqual([
    keepsFirst,
    undefined,
    'w999',
  ])
  const counted = store.counts().reduce((sum, { count }) => sum + count, 0)
  expect(counted).toBe(store.list({ limit: 1000 }).length)
  expect(counted).toBeGreaterThan(100)
  expect(store.unsiftedIds()).toHaveLength(keepsFirst ? counted - 1 : counted)
  store.close()
  const file = readFileSync(join(folder, 'evidence.db'), 'latin1')
  expect(file.length).toBeLessThan(420_000)
  expect(file).not.toContain('note of w1.')
})

test('a missing id, a later version and a damaged file are each refused with the way forward', async () => {
  const folder = project()
  await expect(readEvidence(folder, 'a')).rejects.toMatchObject({ problem: 'no evidence is kept here' })
  const store = await EvidenceStore.open(folder)
  store.add([evidence('a', 'REFUTED')])
  store.close()
  await expect(readEvidence(folder, 'b')).rejects.toMatchObject({
    hint: expect.stringContaining('latest stop is a'),
  })
  new Sqlite(join(folder, 'evidence.db')).exec('PRAGMA user_version = 2').close()
  await expect(readEvidence(folder, 'a')).rejects.toMatchObject({ code: 'evidence-version' })
  writeFileSync(join(folder, 'evidence.db'), 'not a database, though long enough to be taken for one')
  await expect(readEvidence(folder, 'a')).rejects.toMatchObject({ code: 'evidence-unusable' })
})
