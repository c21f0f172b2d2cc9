import { existsSync } from 'node:fs'
import { basename, join, resolve } from 'node:path'
import { stringify } from 'lossless-json'
import { parseJsonText } from '../files/json-text.js'
import { keepOutOfGit } from '../files/keep-out-of-git.js'
import { readText } from '../files/read-text.js'
import { PRIVATE, writeAtomic } from '../files/write-atomic.js'
import { InputError, type FilePlace } from '../model/errors.js'
import { isJsonObject, jsonOf, parseExactJson, toParams } from '../model/json.js'
import { mapValues } from '../model/collections.js'
import { orNothing } from '../model/or-nothing.js'
import { withoutNulls } from '../recording/file-schemas.js'
import { workflowSchema } from './bundle-schema.js'
import { BUNDLE_FILE, BUNDLE_SCHEMA, type Bundle } from './bundle.js'

/** Reads a bundle of ours or of OpenAdapt's. */
export async function loadBundle(dir: string): Promise<Bundle> {
  const file = join(dir, BUNDLE_FILE)
  const broken = (
    problem: string,
    hint = 'Compile the recording again.',
    place: FilePlace = { file },
  ): InputError => new InputError('broken-bundle', `the bundle is broken: ${problem}`, hint, place)
  const source = await readText(file, 'bundle', 'captured')
  const data = withoutAnyNulls(
    parseJsonText(source, { file }, ({ problem, hint }, place) => broken(`it ${problem}`, hint, place)),
  )
  const exact = orNothing(() => parseExactJson(source))
  if (exact === undefined) throw broken('it gives two values for one key')
  if (!isJsonObject(data) || !isJsonObject(exact)) throw broken('it is not a JSON object')
  const known = data.schema_version === 1 || data.schema_version === 2
  if (!known || (isJsonObject(data.readback) && data.readback.schema !== BUNDLE_SCHEMA)) {
    const problem = known
      ? `its readback.schema is not ${BUNDLE_SCHEMA}`
      : 'its schema_version is neither 1 nor 2'
    throw new InputError('bundle-version', problem, 'Update readback, or compile the recording again.', {
      file,
    })
  }
  const parsed = workflowSchema.safeParse(data)
  if (!parsed.success)
    throw broken(`\`${parsed.error.issues[0]?.path.join('.')}\` is missing or of the wrong type`)
  const workflow = parsed.data
  return {
    file,
    name: workflow.name ?? basename(resolve(dir)),
    recordingId: workflow.recording_id,
    surface: workflow.surface,
    appUrl: workflow.readback?.app_url,
    viewport: workflow.viewport,
    params: isJsonObject(exact.params) ? toParams(exact.params) : {},
    fieldParams: workflow.readback?.field_params ?? [],
    freshParams: workflow.readback?.fresh_params ?? [],
    secretParams: workflow.secret_params,
    steps: workflow.steps,
    requests: workflow.requests,
    isProgram: workflow.program !== undefined,
    warnings: [],
  }
}

/** Python writes null for a key that has no value. */
function withoutAnyNulls(data: unknown): unknown {
  if (Array.isArray(data)) return data.map(withoutAnyNulls)
  return isJsonObject(data) ? withoutNulls(mapValues(data, withoutAnyNulls)) : data
}

/** Writes `workflow.json`, privately, as it holds the recorded values. It never replaces one. */
export async function saveBundle(dir: string, bundle: Bundle): Promise<string> {
  const file = join(dir, BUNDLE_FILE)
  if (existsSync(file)) {
    throw new InputError(
      'bundle-exists',
      'it already holds a bundle',
      'Give --out a new folder, or remove this one.',
      { file: dir },
    )
  }
  const params = Object.entries(bundle.params).map(([name, param]) => [name, parseExactJson(jsonOf(param))])
  const workflow = {
    schema_version: 2,
    name: bundle.name,
    recording_id: bundle.recordingId,
    surface: bundle.surface,
    viewport: bundle.viewport,
    params: Object.fromEntries(params),
    secret_params: bundle.secretParams,
    readback: {
      schema: BUNDLE_SCHEMA,
      app_url: bundle.appUrl,
      field_params: bundle.fieldParams,
      fresh_params: bundle.freshParams,
    },
    steps: bundle.steps,
    requests: bundle.requests,
  }
  await keepOutOfGit(dir, [BUNDLE_FILE])
  await writeAtomic(file, `${stringify(workflow, undefined, 2)}\n`, PRIVATE)
  return file
}
