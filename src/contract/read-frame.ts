import type { DatabaseFrame, Queue, SurfaceFrame } from './contract.js'
import type { Connection } from './surface.js'
import { type DatabaseKeys, defaultDatabaseKeys, type FrameKeys } from './file-schema.js'
import { type VerifierKeys } from './verifier-schema.js'
import { suggest } from './nearest-name.js'
import { readConnection } from './read-connection.js'
import type { Declarations } from './scope.js'
import { readValue } from './transforms.js'
import { refusalsWith, type YamlNode } from './yaml-node.js'

const invalid = refusalsWith('invalid-frame')

const SCHEME_BY_DIALECT = { sqlite: 'sqlite:', mysql: 'mysql:', postgresql: 'postgres:' }

export interface Verifier {
  readonly node: YamlNode
  readonly keys: VerifierKeys
  readonly surfaceNames: readonly string[]
}

interface AllowedTable {
  readonly table: string
  readonly mode: 'append_only' | 'skip'
  readonly reason?: string
}

/** `rulesDigest` covers these names and those of `SideRecord`, so renaming one would make stored episodes stale. */
export interface LeftOut {
  readonly allowTables: readonly AllowedTable[]
  readonly newRowFields: Readonly<Record<string, readonly string[]>>
  readonly ignoreColumns: Readonly<Record<string, readonly string[]>>
  readonly ignoreCounters: readonly string[]
}

export interface SideRecord {
  readonly surface: string
  readonly linkField: string
  readonly ofSurface: string
  readonly ofField: string
  readonly count: number
}

export function readDatabaseFrame(
  node: YamlNode,
  written: DatabaseKeys | null | undefined,
  verifier: Verifier,
  scope: Declarations,
): { database: DatabaseFrame; leftOut: LeftOut } {
  const keys = written ?? defaultDatabaseKeys()
  const method = verifier.keys.kind === 'database' ? verifier.keys.method : undefined
  if (method && keys.method && method !== keys.method) {
    throw invalid(node.get('method'), 'the verifier sets another method', 'Keep one of the two.')
  }
  for (const [table, view] of node.get('views').entries) {
    requireSurface(view, view.text ?? '', verifier)
    scope.mention(view, table)
  }
  for (const [table, columns] of [
    ...node.get('new_row_fields').entries,
    ...node.get('ignore_columns').entries,
  ]) {
    if (table !== '*') scope.mention(columns, table)
    for (const column of columns.items) scope.mention(column, table, column.text)
  }
  if (node.get('new_row_fields').has('*')) {
    throw invalid(node.get('new_row_fields').get('*'), 'it takes no wildcard', 'Name each table.')
  }
  for (const table of node.get('ignore_counters').items) scope.mention(table, table.text)
  for (const [at, { table }] of keys.full_text.entries()) {
    const item = node.get('full_text').get(at)
    scope.mention(item, table)
    for (const column of item.get('columns').items) scope.mention(column, table, column.text)
  }
  const database = {
    connection: connectionOf(node, keys, verifier),
    method: method ?? keys.method ?? 'auto',
    views: keys.views,
    maxRows: keys.max_rows,
    settleS: keys.settle_s,
    settleAttempts: keys.settle_attempts,
    recheckAfterS: keys.recheck_after_s ?? undefined,
    ...(keys.queues.length > 0 && { queues: readQueues(node.get('queues'), keys, scope) }),
    ...(keys.full_text.length > 0 && { fullText: keys.full_text }),
    schemas: keys.schemas,
  }
  const leftOut = {
    allowTables: readAllowedTables(node.get('allow_tables'), keys, scope),
    newRowFields: keys.new_row_fields,
    ignoreColumns: keys.ignore_columns,
    ignoreCounters: keys.ignore_counters,
  }
  return { database, leftOut }
}

function connectionOf(node: YamlNode, keys: DatabaseKeys, verifier: Verifier): Connection {
  const own = keys.read && readConnection(node.get('read'), keys.read)
  const connection = verifier.keys.kind === 'database' ? readConnection(verifier.node, verifier.keys) : own
  if (!connection) throw invalid(node, 'it names no database', 'Add read: {url: …}.')
  if (own && own.url !== connection.url) {
    throw invalid(node.get('read'), 'the verifier names another database', 'Remove "read".')
  }
  if (keys.dialect && !connection.url.startsWith(SCHEME_BY_DIALECT[keys.dialect])) {
    throw invalid(node.get('dialect'), `the connection is not to ${keys.dialect}`, 'Correct it or remove it.')
  }
  return { ...own, ...connection }
}

function readQueues(node: YamlNode, keys: DatabaseKeys, scope: Declarations): Queue[] {
  return keys.queues.map(({ table, timeout_s }, index) => {
    const item = node.get(index)
    scope.mention(item, table)
    const pending = item.get('pending').entries.map(([column, values]) => {
      scope.mention(values, table, column)
      return [column, (values.isList ? values.items : [values]).map(readValue)] as const
    })
    return { table, pending: Object.fromEntries(pending), timeoutS: timeout_s }
  })
}

function readAllowedTables(node: YamlNode, keys: DatabaseKeys, scope: Declarations): AllowedTable[] {
  const seen = new Set<string>()
  return keys.allow_tables.map((entry, index) => {
    const item = node.get(index)
    const { table, mode, reason } =
      typeof entry === 'string' ? { table: entry, mode: 'append_only' as const, reason: null } : entry
    if (mode === 'skip' && !reason?.trim()) {
      throw invalid(
        item,
        `skipping "${table}" needs a reason`,
        'Add "reason": receipts list the table as unchecked.',
      )
    }
    if (seen.has(table)) throw invalid(item, `"${table}" is listed twice`, 'Keep one entry.')
    seen.add(table)
    scope.mention(item, table)
    return { table, mode, ...(reason && { reason }) }
  })
}

export function readSurfaceFrame(
  node: YamlNode,
  keys: FrameKeys | null | undefined,
  verifier: Verifier,
  scope: Declarations,
): SurfaceFrame & { sideRecords: SideRecord[] } {
  for (const [surface, fields] of node.get('target_fields_by_surface').entries)
    requireSurface(fields, surface, verifier)
  if (verifier.surfaceNames.length === 0) {
    const stray = ['ignore_fields', 'target_fields']
      .map((key) => node.get(key))
      .find(({ items }) => items.length > 0)
    const hint = 'For tables, use frame.database.ignore_columns, or the "columns" of an effect.'
    if (stray) throw invalid(stray, 'it applies to REST, FHIR and sql reads only', hint)
  }
  for (const side of node.get('side_records').items) {
    for (const [placeKey, fieldKey] of [
      ['surface', 'link_field'],
      ['of_surface', 'of_field'],
    ] as const) {
      const place = side.get(placeKey)
      const name = place.text ?? ''
      if (!scope.hasDatabase) requireSurface(place, name, verifier)
      if (!verifier.surfaceNames.includes(name)) scope.mention(place, name, side.get(fieldKey).text)
    }
  }
  return {
    identityField: keys?.identity_field ?? undefined,
    ignoreFields: keys?.ignore_fields ?? [],
    targetFields: keys?.target_fields ?? undefined,
    targetFieldsBySurface: keys?.target_fields_by_surface ?? {},
    sideRecords: (keys?.side_records ?? []).map((side) => ({
      surface: side.surface,
      linkField: side.link_field,
      ofSurface: side.of_surface,
      ofField: side.of_field,
      count: side.count,
    })),
  }
}

function requireSurface(node: YamlNode, name: string, { surfaceNames }: Verifier): void {
  if (surfaceNames.includes(name)) return
  const hint = surfaceNames.includes('') ? 'A lone verifier is named "".' : suggest(name, surfaceNames)
  throw node.refusal('unknown-surface', `there is no surface "${name}"`, hint)
}
