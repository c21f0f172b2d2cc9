import { expect, test } from 'vitest'
import { expectConfirmed, expectIndeterminate, expectRefuted, param } from './check.js'
import { fhirApp } from './fhir-app.js'
import { restApp } from './rest-app.js'

const addr = { city: 'Oslo', zip: '1', geo: { lat: 59 } }
const bern = { ...addr, city: 'Bern' }

async function edit(
  changes,
  { older = { addr }, columns = { 'addr.city': param('to') }, frame, effect, ...keys } = {},
) {
  const app = await restApp([{ id: 1, ...older }])
  const effects = [{ match: { id: 1 }, ...(effect ?? { kind: 'record_updated', columns }) }]
  const contract = { verifier: { ...app.verifier, ...keys }, effects, frame }
  return app.check(() => Object.assign(app.records[0], changes), contract, { to: 'Bern' })
}

function expectStray(result, field) {
  expect(result.verdict).toBe('REFUTED')
  expect(result.reasons.join()).toContain(`also changed in ${field}`)
}

test.each([undefined, true])('a path names a nested field (records_flatten: %s)', async (records_flatten) => {
  const keys = { records_flatten }
  expectConfirmed(await edit({ addr: bern }, keys))
  expectRefuted(await edit({ addr: { ...addr, city: 'Rome' } }, keys), 'conflicting')
  expectStray(await edit({ addr: { ...bern, zip: undefined } }, keys), 'addr.zip')
  expectStray(await edit({ addr: { ...bern, geo: { lat: 0 } } }, keys), 'addr.geo')
  for (const empty of [null, {}])
    expectConfirmed(await edit({ addr: { city: 'Bern' } }, { older: { addr: empty }, ...keys }))
})

test('a nested field is watched where the contract names none', async () => {
  const keys = { columns: { name: param('to') } }
  expectStray(await edit({ name: 'Bern', addr: { ...addr, geo: { lat: 0 } } }, keys), 'addr')
})

test.each([
  ['addr.geo.lat', undefined],
  ['addr.geo', undefined],
  ['addr.geo', true],
])('%s can be left out (records_flatten: %s)', async (field, records_flatten) => {
  const equals = { kind: 'field_equals', field: 'addr.city', value: param('to') }
  const ways = [
    { frame: { ignore_fields: [field] } },
    { frame: { target_fields: ['addr.city', field] }, effect: equals },
    { records_drop_fields: [field] },
  ]
  for (const way of ways) {
    const moved = { ...bern, geo: { lat: 0 } }
    expectConfirmed(await edit({ addr: moved }, { records_flatten, ...way }))
    expectStray(await edit({ addr: { ...moved, zip: '2' } }, { records_flatten, ...way }), 'addr.zip')
  }
})

test('an ignored nested field may differ in every read', async () => {
  let reads = 0
  const older = { addr, links: { toJSON: () => ({ signed: reads++ }) } }
  const app = await restApp([])
  app.records.push({ id: 1, ...older })
  const contract = {
    effects: [{ kind: 'record_updated', match: { id: 1 }, columns: { 'addr.city': 'Bern' } }],
    frame: { ignore_fields: ['links.signed'] },
  }
  expectConfirmed(await app.check(() => Object.assign(app.records[0], { addr: bern }), contract, {}))
})

test('a JSON:API record is matched by its attributes, and a list by its items', async () => {
  const app = await restApp([])
  const record = (...skus) => ({ attributes: { ref: 'A', lines: skus.map((sku) => ({ sku })) } })
  const effect = {
    kind: 'record_written',
    count_new_only: true,
    match: { 'attributes.ref': 'A' },
    columns: { 'attributes.lines.*.sku': param('skus') },
  }
  const save = (write, skus) => app.check(write, { effects: [effect] }, { skus })
  expectConfirmed(await save(() => app.add(record('a', 'b')), ['a', 'b']))
  expectConfirmed(await save(() => app.add(record()), []))
  expectRefuted(await save(() => app.add(record('a')), ['a', 'b']), 'conflicting')
  expectRefuted(await save(() => [app.add(record('a')), app.add(record('a'))], ['a']), 'conflicting')
})

test('an object and a field in it can both be named', async () => {
  const app = await restApp([{ id: 1, addr }])
  const effects = [{ kind: 'record_updated', match: { 'addr.zip': '1' }, columns: { addr: param('to') } }]
  expectConfirmed(await app.check(() => (app.records[0].addr = bern), { effects }, { to: bern }))
})

test.each([
  ['lines.0.sku', undefined, /lines\.\*\./],
  ['lines[0].sku', undefined, /lines\.\*\./],
  ['lines.sku', true, /lines\.\*\./],
  ['addr', true, /addr\.KEY/],
])('%s, which the read spells otherwise, is undecided', async (field, records_flatten, hint) => {
  const keys = { older: { addr, lines: [{ sku: 'a' }] }, columns: { [field]: param('to') }, records_flatten }
  expectIndeterminate(await edit({ lines: [{ sku: 'Bern' }] }, keys), hint)
})

test('a FHIR field that the read does not give is undecided', async () => {
  const app = await fhirApp()
  const keys = { match: { valueString: param('note') } }
  expectIndeterminate(await app.check(() => app.add('b', 7, 'calm'), keys), /valueString.*field_paths/)
})

test('a field that is cleared may be left out of the record, as many APIs do with null', async () => {
  const keys = { columns: { 'addr.zip': null } }
  expectConfirmed(await edit({ addr: { ...addr, zip: undefined } }, keys))
  expectRefuted(await edit({ addr: { ...addr, zip: '2' } }, keys), 'conflicting')
})
