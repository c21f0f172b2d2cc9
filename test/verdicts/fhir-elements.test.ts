import { describe, expect, test } from 'vitest'
import { medplum } from '../scaffold/medplum.js'
import { bundle, httpServer } from '../support/http.js'
import { check, expectConfirmed, expectIndeterminate, param } from './check.js'

const phone = { system: 'phone', value: '1' }
const fax = (value) => ({ system: 'fax', value })
const ada = (more) => ({
  resourceType: 'Patient',
  identifier: [{ value: 'm' }],
  name: [{ family: 'Sample', given: ['Ada', 'Bo'] }],
  birthDate: '1980-01-01',
  gender: 'female',
  telecom: [phone, fax('2')],
  ...more,
})
const contractFor = (base_url, id, { columns = { fax: param('fax') }, frame, ...keys } = {}) => ({
  verifier: {
    kind: 'fhir',
    base_url,
    resource_type: 'Patient',
    search_params: { identifier: 'm' },
    field_paths: { fax: 'telecom[system=fax].value' },
    timeout_s: 30,
    ...keys,
  },
  effects: [{ kind: 'record_updated', match: { id }, columns }],
  frame,
})

/** The result of a PUT that changes these elements of a patient. */
async function put(changes, { older, ...keys } = {}) {
  const { url, repo } = await medplum()
  const stored = await repo.createResource(ada(older))
  const contract = contractFor(`${url}/fhir`, stored.id, keys)
  return check(contract, { fax: '9' }, () => repo.updateResource({ ...stored, ...changes }))
}

function expectStray(result, field) {
  expect(result.verdict).toBe('REFUTED')
  expect(result.reasons.join()).toContain(field)
}

const telecom = [phone, fax('9')]

test('the version, time and narrative of an update are the server’s own', async () => {
  expectConfirmed(await put({ telecom, text: { status: 'generated', div: '<div>9</div>' } }))
})

test.each([
  ['birthDate', { birthDate: undefined }],
  ['name.given[1]', { name: [{ family: 'Sample', given: ['Ada'] }] }],
  ['deceasedBoolean', { deceasedBoolean: true }],
  ['telecom.value', { telecom: [fax('9')] }],
  ['telecom[1].value', { telecom: [phone, fax('9'), fax('9')] }],
  ['telecom[system=fax].use', { telecom: [phone, { ...fax('9'), use: 'old' }] }],
])('an update that also moves %s is refuted', async (field, changes) => {
  expectStray(await put({ telecom, ...changes }), field)
})

describe('an item that a path picks by value', () => {
  test('may come, before or after the others', async () => {
    for (const items of [telecom, [fax('9'), phone]])
      expectConfirmed(await put({ telecom: items }, { older: { telecom: [phone] } }))
  })

  test('may go', async () => {
    const keys = { older: { telecom: [fax('2'), phone] }, columns: { fax: null } }
    expectConfirmed(await put({ telecom: [phone] }, keys))
  })

  test('does not hide another item with the same value', async () => {
    const older = { telecom: [{ ...phone, value: '2' }, fax('2')] }
    expectStray(await put({ telecom: [{ ...phone, value: '9' }, fax('9')] }, { older }), 'telecom.value')
  })

  test('keeps the rest of a value that is picked by its prefix', async () => {
    const field_paths = { fax: 'telecom[system^=p].value' }
    const withSystem = (system) => put({ telecom: [{ system, value: '9' }, fax('2')] }, { field_paths })
    expectConfirmed(await withSystem('phone'))
    expectStray(await withSystem('pager'), 'telecom[system^=p].system')
  })
})

test('a path to a whole element stands for all that is in it', async () => {
  const field_paths = { fax: 'telecom[system=fax].value', names: 'name[*]' }
  const frame = { ignore_fields: ['names'] }
  expectConfirmed(await put({ telecom, name: [{ text: 'A' }, { text: 'B' }] }, { field_paths, frame }))
})

test('a field does not hide the element whose name it has', async () => {
  const keys = { field_paths: { gender: 'telecom[system=fax].value' }, columns: { gender: param('fax') } }
  expectConfirmed(await put({ telecom }, keys))
  expectStray(await put({ telecom, gender: 'male' }, keys), 'Patient.gender')
})

test('records_flatten: false watches only the listed paths, and says so', async () => {
  const result = await put({ telecom, birthDate: undefined }, { records_flatten: false })
  expectConfirmed(result)
  expect(result.unchecked.join()).toMatch(/outside field_paths/)
})

describe('a search that abridges its resources', () => {
  test('by _elements', async () => {
    const keys = { search_params: { identifier: 'm', _elements: 'identifier,telecom' } }
    expectConfirmed(await put({ telecom }, keys))
    expectStray(await put({ telecom, birthDate: undefined }, keys), 'birthDate')
  })

  async function abridged(changes, meta, canRead = true) {
    const patient = ada({ id: 'p', meta })
    const { url } = await httpServer(({ url }) => {
      if (url.pathname !== '/Patient') return canRead ? patient : {}
      return bundle([{ ...patient, birthDate: undefined }], { self: url.href })
    })
    return check(contractFor(url, 'p'), { fax: '9' }, () => Object.assign(patient, changes))
  }

  test('without saying so', async () => {
    expectConfirmed(await abridged({ telecom }, { versionId: '1' }))
    expectStray(await abridged({ telecom, birthDate: undefined }, { versionId: '1' }), 'birthDate')
  })

  test('on a server with no read by id', async () => {
    const meta = { tag: [{ code: 'SUBSETTED' }] }
    expectIndeterminate(await abridged({ telecom }, meta, false), /only part of each resource/)
  })
})
