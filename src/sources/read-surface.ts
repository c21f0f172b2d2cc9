import type { Surface } from '../contract/surface.js'
import { withoutPaths } from '../judge/nested-fields.js'
import { InputError, UnreadableError } from '../model/errors.js'
import type { Rows } from '../model/observation.js'
import { cell, type Row, textOf, type Value } from '../model/value.js'
import { secret } from './http/secret.js'
import { queryDatabase } from './open-database.js'

type Values = Readonly<Record<string, Value>>

const LIMIT =
  /\b(?:limit|fetch\s+(?:first|next))\s+(?:\d+\s*,\s*)?(?:(\d+)|:(\w+)|%\((\w+)\)s)(?:\s+rows?\s+only|\s+offset\s+\w+)?(\s*\))?/gi

/** Every record of a surface, or why they could not all be read. `values` are its resolved params. */
export async function readSurface(surface: Surface, values: Values): Promise<Rows> {
  try {
    const rows = await read(surface, values)
    return {
      rows: surface.dropFields.length > 0 ? withoutPaths(surface, rows, surface.dropFields) : rows,
    }
  } catch (error) {
    if (error instanceof UnreadableError || error instanceof InputError) return { gap: error.message }
    // Any other message may quote a record or a param.
    return { gap: `the read failed (${error instanceof Error ? error.name : 'unknown cause'})` }
  }
}

/** Throws `InputError` if a variable that the surface names for a secret is unset or empty. */
export function requireSecrets(surface: Surface): void {
  const variable = secretVariable(surface)
  if (variable !== undefined) secret(variable)
}

function secretVariable(surface: Surface): string | undefined {
  if (surface.kind === 'sql') return surface.connection.passwordEnv
  return surface.kind === 'rest' ? surface.auth?.env : surface.accessTokenEnv
}

async function read(surface: Surface, values: Values): Promise<Row[]> {
  if (surface.kind === 'rest') return (await import('./rest/read-rest.js')).readRest(surface, values)
  if (surface.kind === 'fhir') return (await import('./fhir/read-fhir.js')).readFhir(surface, values)
  const { connection, query, timeoutS } = surface
  const rows = await queryDatabase(connection, query, values, Math.ceil(timeoutS * 1000))
  if (!limitsOf(query, values).includes(rows.length)) return rows
  throw new UnreadableError(
    'the read is partial: the query gave as many rows as its LIMIT; raise or remove it',
  )
}

function limitsOf(query: string, values: Values): number[] {
  return [...query.matchAll(LIMIT)].flatMap(([, digits, colonName, percentName, endsSubquery]) => {
    const limit = digits ?? cell(values, colonName ?? percentName ?? '') ?? null
    // A subquery with LIMIT 1 mostly picks one value for each row.
    return limit === null || (endsSubquery && limit === '1') ? [] : Number(textOf(limit))
  })
}
