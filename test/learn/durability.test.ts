import fs from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { JOURNAL_VERSION } from '../../src/files/approval-journal.js'
import { recover, replaceTogether } from '../../src/infer/learn/replace-together.js'
import { project } from '../support/cli.js'

test('an approval is on the disk before and after its renames, and keeps its texts private until then', ({
  onTestFinished,
}) => {
  const file = join(project({ a: 'old' }), 'a')
  const { uid, gid } = fs.statSync(file)
  const [writes, syncs, renames, owners] = ['writeFileSync', 'fsyncSync', 'renameSync', 'chownSync'].map(
    (name) => vi.spyOn(fs, name),
  )
  onTestFinished(() => vi.restoreAllMocks())
  replaceTogether([{ file, before: Buffer.from('old'), after: Buffer.from('new') }])
  const staged = { flag: 'wx', mode: 0o600, flush: true }
  expect(writes.mock.calls.map(([, , options]) => options)).toEqual([
    { flag: 'wx', flush: true },
    staged,
    staged,
  ])
  expect(owners.mock.calls.map(([, ...owner]) => owner)).toEqual([
    [uid, gid],
    [uid, gid],
  ])
  const [renamed] = renames.mock.invocationCallOrder
  const lastWrite = writes.mock.invocationCallOrder.at(-1)
  const order = syncs.mock.invocationCallOrder.filter((at) => at > lastWrite)
  // Flushing the last text is a sync too.
  expect(order.map((at) => at > renamed)).toEqual([false, false, true])
})

test("another user's running approval is left alone", ({ onTestFinished }) => {
  const journal = {
    schema_version: JOURNAL_VERSION,
    id: 'a',
    pid: process.pid + 1,
    started_at: Date.now(),
    files: [],
  }
  const file = join(project({ '.a.approval': JSON.stringify(journal) }), 'a')
  vi.spyOn(process, 'kill').mockImplementation(() => {
    throw Object.assign(new Error('not permitted'), { code: 'EPERM' })
  })
  onTestFinished(() => vi.restoreAllMocks())
  expect(() => recover(file)).toThrow('another approval is changing it')
})
