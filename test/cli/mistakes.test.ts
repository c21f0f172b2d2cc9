import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { project, readback } from '../support/cli.js'
import { shopProject } from './shop-project.js'

const contract = (ref) => `verifier: {kind: database, url: "sqlite:absent.db"}
effects: [{kind: record_written, table: t, match: {ref: ${ref}}}]`
const verifyRun = (ref) =>
  readback(['verify-run', '--verify', 'v.yaml', '--param', 'ref=a', '--', 'true'], {
    cwd: project({ 'v.yaml': contract(ref) }),
  })

test.each([
  ['verify-run --verify v.yaml --params a.json --params b.json -- true', '--params'],
  ['verify-run --verify=v.yaml --verify w.yaml -- true', '--verify'],
  ['learn propose --episodes a --episodes b --out a.yaml --out b.yaml', '--out'],
])('%s is refused, since one value would be dropped', async (line, flag) => {
  const run = await readback(line.split(' '), { cwd: project() })
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(`${flag} is given twice`) })
})

test.each([
  'verify-run --verify verify.yaml --junit verify.yaml -- true',
  'analyze-shadow events.jsonl --html verify.yaml',
  'learn propose --episodes events.jsonl --out verify.yaml',
])('%s leaves the contract where it is', async (line) => {
  const { cwd } = await shopProject({}, { 'events.jsonl': '{}\n' })
  const read = () => readFileSync(join(cwd, 'verify.yaml'), 'utf8')
  const before = read()
  const run = await readback(line.split(' '), { cwd })
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('it exists already, and is no') })
  expect(read()).toBe(before)
})

test('a write that was not run is not said to have perhaps landed', async () => {
  const { stdout } = await verifyRun('{param: ref}')
  expect(stdout).toContain('the write was not run')
  expect(stdout).not.toContain('may have landed')
})

test.each(['"{{ref}}"', '"{{ ref }}"', '"<ref>"', '$ref'])('%s is named as a placeholder', async (ref) => {
  const { stderr } = await verifyRun(ref)
  expect(stderr).toContain('{param: ref}')
  expect(stderr).not.toContain('not_stored')
})
