import type { Program } from '../definitions.js'
import { likePattern, SERVER_RIGHTS } from '../rights.js'

/** What a statement that was logged as text may have done. When in doubt, we assume that it did more. */
export type Meaning =
  | { readonly kind: 'nothing' }
  /** It may have changed any row of any table, through triggers, views and functions. */
  | { readonly kind: 'rows' }
  /** XA logs its rows when it prepares them, which may be long before the window in which they commit. */
  | { readonly kind: 'xa-commit' }
  | { readonly kind: 'rights' }
  | {
      readonly kind: 'definition'
      readonly object: 'database' | 'table' | 'sequence' | Program | 'other'
      /** An older snapshot may now show other rows than it held, without any error. */
      readonly discards: boolean
    }
  | { readonly kind: 'unknown'; readonly discards: boolean }

/** The newline that follows a bare `--` also ends it. */
const LEADING =
  /\s+|\/\*(?!M?!).*?\*\/|(?:#|--(?=\s))[^\n]*\n|\/\*M?!\d*|\*\/|SET\s+STATEMENT\s[\w\s=,.]*?\sFOR\s/isy
const NOTHING =
  /^(BEGIN|COMMIT|ROLLBACK|SAVEPOINT|RELEASE|XA\s+(START|END|ROLLBACK)|FLUSH|ANALYZE\s+TABLES?|OPTIMIZE)\b|^$/i
const ROWS = /^(INSERT|UPDATE|DELETE|REPLACE|SELECT|DO|LOAD)\b/i
const RIGHTS = /^(GRANT|REVOKE|SET\s+(PASSWORD|DEFAULT\s+ROLE))\b/i
const DEFINITION = /^(CREATE|ALTER|DROP|RENAME|TRUNCATE|REPAIR)\b/i
const OBJECT =
  /\b(DATABASE|SCHEMA|TABLES?|INDEX|TRIGGER|VIEW|PROCEDURE|FUNCTION|PACKAGE|EVENT|SEQUENCE|USER|ROLE)\b/i
const PROGRAMS: Readonly<Record<string, Program>> = {
  TRIGGER: 'trigger',
  VIEW: 'view',
  PROCEDURE: 'routine',
  FUNCTION: 'routine',
  PACKAGE: 'routine',
  EVENT: 'event',
}
const DISCARDS = /\b(TRUNCATE|RENAME|DROP|REPLACE|CHANGE|EXCHANGE|DISCARD|IMPORT|CONVERT)\b/i
const QUOTED = /`[^`]*`|"[^"]*"|'[^']*'|\/\*(?!M?!).*?(?:\*\/|$)|(?:#|--(?=\s))[^\n]*/gs

export function meaningOf(sql: string): Meaning {
  const text = withoutLeading(sql)
  if (/^FLUSH\s+PRIVILEGES\b/i.test(text)) return { kind: 'rights' }
  if (NOTHING.test(text)) return { kind: 'nothing' }
  if (/^XA\b/i.test(text)) return { kind: 'xa-commit' }
  if (ROWS.test(text)) return { kind: 'rows' }
  if (RIGHTS.test(text)) return { kind: 'rights' }
  const discards = DISCARDS.test(text)
  const words = text.replace(QUOTED, ' ')
  const object = /^TRUNCATE\b/i.test(text) ? 'TABLE' : OBJECT.exec(words)?.[0].toUpperCase()
  if (!DEFINITION.test(text) || !object) return { kind: 'unknown', discards }
  switch (object) {
    case 'USER':
    case 'ROLE':
      return { kind: 'rights' }
    case 'SEQUENCE':
      return { kind: 'definition', object: /^ALTER\b/i.test(text) ? 'sequence' : 'other', discards: false }
    case 'DATABASE':
    case 'SCHEMA':
      return { kind: 'definition', object: 'database', discards }
    case 'TABLE':
    case 'TABLES':
      // Logged as text, CREATE TABLE … SELECT can call a function that writes.
      // Whether a backslash escapes a quote depends on the session, so that none can then be trusted.
      return /\bSELECT\b/i.test(/\\['"]/.test(text) ? text : words)
        ? { kind: 'unknown', discards }
        : { kind: 'definition', object: 'table', discards }
    default:
      return { kind: 'definition', object: PROGRAMS[object] ?? 'other', discards: false }
  }
}

/** The programs that a statement may have created, changed or dropped. */
export function programsOf(meaning: Meaning, sql: string): Program[] {
  return Object.entries(PROGRAMS).flatMap(([word, program]) =>
    (meaning.kind === 'definition' ? meaning.object === program : mentions(sql, word)) ? program : [],
  )
}

/**
 * InnoDB rebuilds a table while it is in use, and drops its history. A snapshot that began meanwhile then
 * shows later rows, and gives no error.
 */
export function mayRebuild(sql: string): boolean {
  return /^(ALTER|OPTIMIZE)\b/i.test(withoutLeading(sql))
}

/** Whether a statement may give or take a right on one of the schemas. `current` is its session's database. */
export function grantsOn(sql: string, current: string, schemas: readonly string[]): boolean {
  const text = withoutLeading(sql)
  if (!/^(GRANT|REVOKE)\b/i.test(text)) return false
  const [, rights, target] = /^\w+\s(.*?)\sON\s(.*?)\s(?:TO|FROM)\b/is.exec(text) ?? []
  // A role's grant does not say where it applies, so we assume that it is the session's own database.
  if (rights === undefined || target === undefined || !target.includes('.'))
    return schemas.some((name) => name.toLowerCase() === current.toLowerCase())
  if (/^\s*\*\s*\./.test(target)) return !rights.split(',').every((right) => SERVER_RIGHTS.test(right.trim()))
  const [, quoted, plain = ''] = /(?:`((?:[^`]|``)+)`|([^\s.]+))\s*\./.exec(target) ?? []
  const pattern = likePattern((quoted?.replaceAll('``', '`') ?? plain).toLowerCase())
  return schemas.some((name) => pattern.test(name.toLowerCase()))
}

function withoutLeading(sql: string): string {
  let start = 0
  for (LEADING.lastIndex = 0; LEADING.test(sql); ) start = LEADING.lastIndex
  return sql.slice(start)
}

/** Whether the name occurs as a word, however it is quoted and in whatever character set it was sent. */
export function mentions(sql: string, name: string): boolean {
  const parts = name.split(/\W+/)
  let from = 0
  // The parts are matched one by one, because a single pattern for them all would backtrack for too long.
  return parts.every((part, nth) => {
    // A version comment can run into the name that follows it.
    const [before, after] = [nth === 0 ? '(?<![a-z_])' : '', nth === parts.length - 1 ? '(?!\\w)' : '']
    const pattern = new RegExp(before + part + after, 'gi')
    pattern.lastIndex = from
    const isFound = pattern.test(sql)
    from = pattern.lastIndex + 1
    return isFound
  })
}
