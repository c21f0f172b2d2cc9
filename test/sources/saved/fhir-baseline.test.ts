import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { project, readback } from '../../support/cli.js'
import { bundle, httpServer } from '../../support/http.js'
import { yamlOf } from '../../verdicts/check.js'

/** Renames a patient in two steps. `rewrite` edits the baseline between them. */
async function rename(more, rewrite = (text) => text) {
  const patient = {
    resourceType: 'Patient',
    id: '1',
    birthDate: '1980-01-01',
    gender: 'other',
    name: [{ family: 'Old' }],
  }
  const server = await httpServer(({ url }) => (url.pathname === '/Patient' ? bundle([patient]) : patient))
  const verifier = {
    kind: 'fhir',
    base_url: server.url,
    resource_type: 'Patient',
    search_params: { _id: '1' },
    field_paths: { family: 'name.family', gender: 'gender' },
  }
  const effects = [{ kind: 'record_updated', match: { id: '1' }, columns: { family: 'New' } }]
  const cwd = project({ 'verify.yaml': yamlOf({ verifier, effects }) })
  const step = (flag) =>
    readback(['verify-run', '--verify', 'verify.yaml', '--json', flag, 'b.json'], { cwd })
  await step('--capture-baseline')
  const file = join(cwd, 'b.json')
  writeFileSync(file, rewrite(readFileSync(file, 'utf8')))
  Object.assign(patient, { name: [{ family: 'New' }], ...more })
  return (await step('--baseline')).json()
}

/** A baseline is bound to its server's port, so one of the first release cannot be kept as a file. */
function asFirstRelease(text) {
  const lines = [
    ...text.replace(/state\/v\d+/, 'state/v1').split('\n', 2),
    '{"kind":"surface","name":""},',
    '[{"id":"1","family":"Old","gender":"other"}],\n',
  ].join('\n')
  return `${lines}{"kind":"end","sha256":"${createHash('sha256').update(lines).digest('hex')}"}]}}\n`
}

test('a baseline holds the whole resource', async () => {
  expect((await rename({})).verdict).toBe('CONFIRMED')
  expect((await rename({ birthDate: undefined })).verdict).toBe('REFUTED')
})

test('a baseline that holds only the field_paths is judged by those, and the result says so', async () => {
  const { verdict, unchecked } = await rename({}, asFirstRelease)
  expect([verdict, unchecked.join()]).toEqual(['CONFIRMED', expect.stringMatching(/outside field_paths/)])
  expect((await rename({ gender: 'male' }, asFirstRelease)).verdict).toBe('REFUTED')
})
