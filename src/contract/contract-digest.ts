import { digestOf } from '../model/digest.js'
import type { Contract } from './contract.js'
import { redactUrl } from './database-url.js'
import { QUALIFY_KEYS } from './file-schema.js'
import type { YamlNode } from './yaml-node.js'

const ADDRESS_KEYS = ['url', 'base_url', 'sqlite_database']
const SECRET_KEYS = ['access_token', 'password']

/**
 * The digest of the file as written, so that a new default never moves it. Rules count with their
 * variables filled in and addresses without, so one contract keeps its digest from host to host.
 */
export function contractDigest(written: YamlNode, expanded: YamlNode): string {
  const sections = written.entries.filter(([key]) => !QUALIFY_KEYS.includes(key))
  const data = mapValues(sections, (node, key) => {
    if (key === 'verifier' || key === 'system_of_record') return readSection(node, expanded.get(key))
    return expanded.get(key).toExactData()
  })
  const read = (root: YamlNode): YamlNode => root.get('frame').get('database').get('read')
  if (read(written).isMap) {
    const frame = data.frame as { database: { read: unknown } }
    frame.database.read = readSection(read(written), read(expanded))
  }
  return digestOf(data)
}

export function rulesDigest({
  effects,
  related,
  frame,
  database,
  surfaces,
}: Pick<Contract, 'effects' | 'related' | 'frame' | 'database' | 'surfaces'>): string {
  return digestOf({
    effects: effects.map((effect) => ({ ...effect, timeoutS: undefined, digest: undefined })),
    related,
    frame,
    views: database?.views,
    queries: Object.entries(surfaces).map(
      ([name, one]) => one.kind === 'sql' && [name, one.query, one.queryParams],
    ),
  })
}

function readSection(written: YamlNode, expanded: YamlNode): unknown {
  return mapValues(written.entries, (node, key) => {
    if (key === 'session' || SECRET_KEYS.includes(key)) return undefined
    if (key === 'surfaces') {
      return mapValues(node.entries, (section, name) => readSection(section, expanded.get(key).get(name)))
    }
    if (key === 'sql_connect_args') {
      return mapValues(node.entries, (argument, name) =>
        SECRET_KEYS.includes(name) ? undefined : argument.toExactData(),
      )
    }
    if (ADDRESS_KEYS.includes(key)) return node.mapText(redactUrl).toExactData()
    return (key === 'records_path' ? expanded.get(key).mapText(redactUrl) : expanded.get(key)).toExactData()
  })
}

function mapValues(
  entries: readonly [string, YamlNode][],
  convert: (node: YamlNode, key: string) => unknown,
): Record<string, unknown> {
  return Object.fromEntries(entries.map(([key, node]) => [key, convert(node, key)]))
}
