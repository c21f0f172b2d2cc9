import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Ajv } from 'ajv'
import { expect, test } from 'vitest'
import { parse } from 'yaml'
import { deriveSchemas } from '../../scripts/schemas/derive.js'
import { scaffoldVerifier } from '../../src/index.js'
import { fixture, recordEncounter } from '../scaffold/scaffolding.js'
import { root } from '../support/cli.js'

const read = (...path) => readFileSync(join(root, ...path), 'utf8')
const validator = (text) => new Ajv({ allowUnionTypes: true, allErrors: true }).compile(JSON.parse(text))
const validators = {
  verify: validator(read('schemas/verify.schema.json')),
  shadow: validator(read('schemas/shadow.schema.json')),
}
const faults = (validate, text) => (validate(parse(text, { merge: true })) ? [] : validate.errors)

test('the shipped schemas are current (npm run schemas writes them)', () => {
  const shipped = readdirSync(join(root, 'schemas')).map((name) => [name, JSON.parse(read('schemas', name))])
  expect(Object.fromEntries(shipped)).toEqual(deriveSchemas())
})

test.each(
  readdirSync(join(root, 'examples'), { recursive: true }).filter(
    (name) => name.endsWith('.yaml') && !name.includes('promptfoo'),
  ),
)('examples/%s is valid', (name) => {
  const validate = validators[name.endsWith('shadow.yaml') ? 'shadow' : 'verify']
  expect(faults(validate, read('examples', name))).toEqual([])
})

test.each([
  ['verify', 'verifier: {kind: database, url: x, method: "${METHOD:-auto}", timeout_s: "${WAIT}"}'],
  ['verify', 'effects: [{kind: record_written, table: 2024, count_new_only: yes, count: "2"}]'],
  ['shadow', '{listen: 9670, actor: 7, routes: [{write: POST /a, ignore: true}]}'],
])('%s: what readback reads is not marked: %s', (kind, text) => {
  expect(faults(validators[kind], text)).toEqual([])
})

test.each([
  ['verify', 'efects: []', ''],
  ['verify', 'verifier: {kind: database}', '/verifier'],
  ['verify', 'effects: [{kind: record_writen}]', '/effects/0/kind'],
  ['verify', 'effects: [{kind: record_written, match: {ref: {parm: ref}}}]', '/effects/0/match/ref'],
  ['verify', 'frame: {database: {settle_s: soon}}', '/frame/database/settle_s'],
  ['verify', 'frame: {database: {settle_s: -1}}', '/frame/database/settle_s'],
  ['shadow', 'routes: [{contract: a.yaml}]', '/routes/0'],
  ['shadow', '{receipts: maybe, routes: [{write: POST /a}]}', '/receipts'],
])('%s: a fault is marked where it is: %s', (kind, text, path) => {
  expect(faults(validators[kind], text).map(({ instancePath }) => instancePath)).toContain(path)
})

test('generated files point to a schema that exists and accepts them, and a draft says so first', async () => {
  const dir = await recordEncounter(await fixture('effect-e2e'), ['/api/records'])
  const { files } = await scaffoldVerifier([dir])
  const texts = files.filter((file) => file.endsWith('.yaml')).map((file) => readFileSync(file, 'utf8'))
  expect(texts).toHaveLength(2)
  expect(texts[0]).toMatch(/^# DRAFT/)
  for (const text of texts) {
    const [, url] = /^# yaml-language-server: \$schema=(\S+)$/m.exec(text)
    expect(faults(validator(readFileSync(join(dir, url), 'utf8')), text)).toEqual([])
  }
})
