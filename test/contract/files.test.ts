import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { loadContract } from '../../src/files/load-contract.js'
import { loadParams } from '../../src/files/load-params.js'
import { ORDER, parse } from './support.js'

const folder = mkdtempSync(join(tmpdir(), 'readback-contract-'))
afterAll(() => rmSync(folder, { recursive: true }))

function saved(name, content) {
  writeFileSync(join(folder, name), content)
  return join(folder, name)
}

test('a SQLite path is beside the contract only if it is there and not in the working directory', async () => {
  const file = saved('verify.yaml', `verifier: {kind: database, url: "\${DB}"}\n${ORDER}`)
  const url = async (DB) => (await loadContract(file, { env: { DB } })).database.connection.url
  expect(await url('beside.db')).toBe(`sqlite:${resolve('beside.db')}`)
  const beside = saved('beside.db', '')
  expect(await url('beside.db')).toBe(`sqlite:${beside}`)
  saved('package.json', '')
  expect(await url('package.json')).toBe(`sqlite:${resolve('package.json')}`)
})

test('params keep exact numbers, and assignments go over the file', async () => {
  const json = saved('params.json', '{"id": 9007199254740993, "big": 1e3, "a": 1, "none": null}')
  expect(await loadParams(json, ['a=x=y', 'tag=1', 'tag=', 'empty='])).toEqual({
    id: { num: '9007199254740993' },
    big: { num: '1e3' },
    none: null,
    a: 'x=y',
    tag: ['1', ''],
    empty: '',
  })
  const yaml = saved('params.yaml', 'zip: 007\nprice: 1.10\ntags: [no, 2]')
  expect(await loadParams(yaml, [])).toEqual({
    zip: '007',
    price: { num: '1.10' },
    tags: ['no', { num: '2' }],
  })
})

test('bad params are refused', async () => {
  await expect(loadParams(undefined, ['ref'])).rejects.toMatchObject({ code: 'param-syntax' })
  await expect(loadParams(saved('list.json', '[1]'), [])).rejects.toThrow('not a mapping')
  await expect(loadParams(saved('twice.json', '{"a": 1,\n"a": 2}'), [])).rejects.toMatchObject({
    place: { line: 2 },
  })
  await expect(loadParams(saved('cut.json', '{"a": 1,\n"b": '), [])).rejects.toMatchObject({
    code: 'yaml-syntax',
  })
  await expect(loadParams(join(folder, 'absent.json'), [])).rejects.toMatchObject({ code: 'file-unreadable' })
})

test('every whole example in the reference loads', () => {
  const examples = [
    ...readFileSync('docs/reference/contracts.md', 'utf8').matchAll(/```yaml\n(verifier:.*?)```/gs),
  ]
  expect(examples.length).toBeGreaterThan(0)
  for (const [, text] of examples) expect(parse(text, { SHOP_DB: 'shop.db' }).effects).not.toEqual([])
})

const samples = '../shared/samples/openadapt/verify'
if (existsSync(samples)) {
  const sample = (name) => loadContract(`${samples}/${name}.verify.yaml`, { env: {} })

  test.each([
    ['fhir_medplum', 10],
    ['odoo_contacts', 6],
    ['openemr_local', 11],
    ['silent_saves', 1],
  ])("OpenAdapt's %s loads with %i effects", async (name, effects) => {
    expect((await sample(name)).effects).toHaveLength(effects)
  })

  test("OpenAdapt's other files are refused for what they hold, before their unset variables", async () => {
    await expect(sample('openemr_database_frame')).rejects.toThrow('"container" is not supported')
    await expect(sample('trac')).rejects.toMatchObject({ code: 'no-effects' })
  })
}
