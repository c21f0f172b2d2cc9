import { existsSync } from 'node:fs'
import { dirname, resolve } from 'node:path'
import type { Contract } from '../../../contract/contract.js'
import { requiredParams } from '../../../contract/inputs.js'
import { numberIfExact, parseContract } from '../../../contract/parse-contract.js'
import { readYaml } from '../../../contract/yaml-document.js'
import { isFileUrl } from '../../../contract/database-url.js'
import { readText } from '../../../files/read-text.js'
import { InputError } from '../../../model/errors.js'
import { isJsonObject } from '../../../model/json.js'
import { cell } from '../../../model/value.js'
import { yamlLines } from '../scaffold-yaml.js'
import { readSurfaces } from '../../../monitor/read-surfaces.js'
import type { Demonstration } from '../find-save.js'
import { paramsAt, type WriteKind } from '../write-kind.js'
import type { ListRead } from './list-read.js'
import { sameRows, sorOf } from './recorded-lists.js'

type Keys = Readonly<Record<string, unknown>>

/** A `verifier` section that a person wrote. */
export interface Reviewed {
  /** As written, with its variables. */
  readonly keys: Keys
  readonly contract: Contract
}

/** Takes a whole `verify.yaml`, or only its section. */
export async function loadReviewed(file: string): Promise<Reviewed> {
  const root = readYaml(await readText(file, 'verifier'), file)
  const node = ['verifier', 'system_of_record'].map((key) => root.get(key)).find(({ isSet }) => isSet) ?? root
  if (!node.has('kind'))
    throw node.refusal('invalid-verifier', 'it holds no verifier section', 'Write verifier: {kind: sql, …}.')
  const { session: _, ...written } = node.toData(numberIfExact) as Keys
  const keys = relocated(written, file)
  const effect = { kind: 'record_written', ...(keys.kind === 'database' && { table: 'any' }) }
  try {
    const text = yamlLines({ verifier: keys, effects: [effect] }).join('\n')
    return { keys, contract: parseContract(text, { file, env: process.env }) }
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    // The error's line number refers to the generated copy, and not to the person's file.
    throw new InputError(
      error.code,
      error.message.slice(file.length).replace(/^(:\d+)?: /, ''),
      error.hint,
      node.place,
    )
  }
}

/** The section for a file in another folder, which must hold no password. */
function relocated(keys: Keys, file: string): Keys {
  const entries = Object.entries(keys).map(([key, value]) => {
    if (isJsonObject(value)) return [key, relocated(value, file)]
    if (typeof value !== 'string' && typeof value !== 'number') return [key, value]
    const text = String(value).replace(/\$\{\w+\}/g, '')
    if (
      /^(password|access_token)$/.test(key)
        ? text !== ''
        : key.endsWith('url') && /:\/\/[^/:]*:[^/@]+@|[?&]password=[^&]/.test(text)
    ) {
      const hint = 'Name an environment variable instead, with password_env, access_token_env or ${NAME}.'
      throw new InputError(
        'verifier-secret',
        `its ${key} holds a password, which would be copied into the check`,
        hint,
        { file },
      )
    }
    const isPath = (key === 'sqlite_database' || key === 'url') && text === value
    const path = isFileUrl(text) ? text.replace(/^\w+:(\/\/)?/, '') : text
    const beside = resolve(dirname(file), path)
    return [key, isPath && !existsSync(path) && existsSync(beside) ? beside : value]
  })
  return Object.fromEntries(entries)
}

/** Runs each read of the section, now, with each recording's params. */
export async function reviewedLists(
  { keys, contract }: Reviewed,
  demonstrations: readonly Demonstration[],
  kind: WriteKind,
): Promise<ListRead[]> {
  const answers = []
  for (const at of demonstrations.keys())
    answers.push(await readSurfaces({ contract, params: paramsAt(kind.params, at) }))
  const { kind: _, surfaces, ...shared } = keys
  const lists: ListRead[] = []
  for (const [name, surface] of Object.entries(contract.surfaces)) {
    const reads = answers.map((answer) => cell(answer, name) ?? { gap: 'it was not read' })
    const section = name === '' ? keys : { ...shared, ...(cell(surfaces as Keys, name) as Keys) }
    lists.push({
      name: name === '' ? 'records' : name.replace(/\W+/g, '_'),
      source: surface.kind,
      section: () =>
        surface.dropFields.length > 0 ? { ...section, records_drop_fields: surface.dropFields } : section,
      sightings: reads.map((read, at) => {
        const after = 'rows' in read ? read.rows : []
        const noted = sorOf(demonstrations[at]?.recording)
        return { before: noted && sameRows(noted.after, after) ? noted.before : undefined, after }
      }),
      scope: requiredParams({ ...contract, surfaces: { [name]: surface }, effects: [] }),
      pinned: [],
      problem: reads.find((read) => 'gap' in read)?.gap,
      address: name,
      reviewed: true,
    })
  }
  return lists
}
