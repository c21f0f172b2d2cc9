// A recording keeps no credential, so the actor's rule is found while the request is at hand: its values are looked for
// in the tables of sessions, tokens and users.
import { credentialParams } from '../../contract/route-actor.js'
import { sessionValues } from '../../gateways/shadow/session-values.js'
import { isBlank, plain } from '../../infer/rules/indexed-save.js'
import { wordsOf } from '../../infer/rules/names.js'
import type { Table } from '../../model/schema.js'
import { cell, isBytes, type Row } from '../../model/value.js'
import type { Catalog, RowReader } from '../../sources/source.js'
import type { Carrier, CarrierKeys } from './carriers.js'
import { refersToUsers, usersTable } from './users.js'

export interface RuleKeys extends CarrierKeys {
  readonly lookup?: string
  readonly where?: Readonly<Record<string, { readonly param: string }>>
  readonly inside?: string
}

const HOLDS_CREDENTIALS = /session|token|key|auth|login|credential|secret|cookie|sid$/i
const NAMES_A_USER = /^(user )?(login|name|username|e ?mail|handle|lower name)$/
const ID_INSIDE = /(^|[._])(user|user_?id|uid|user\.id|sub)$/i

/** The rules that may tell this request's sender, the likeliest first. `actor` is that sender, where a person gave it. */
export async function* rulesFor(
  carriers: readonly Carrier[],
  source: RowReader & Catalog,
  actor: string | undefined,
): AsyncGenerator<RuleKeys> {
  const users = usersTable(source.tables)
  const isActor = (id: string): boolean => actor === undefined || id === actor
  const pathsIn = (data: string): string[] =>
    [...sessionValues(data)].flatMap(([path, id]) => (ID_INSIDE.test(path) && isActor(id) ? path : []))
  const ownersOf = (table: Table, row: Row): Pick<RuleKeys, 'lookup' | 'inside'>[] => {
    const columns = table.columns.map(({ name }) => name).filter((name) => !isBlank(cell(row, name)))
    const referring = columns.filter((name) => refersToUsers(table, name, users))
    // A token's `created_by` may be an administrator, and its `user_id` is whom it signs in.
    const owning =
      table === users
        ? table.key
        : referring.toSorted((a, b) => Number(/by|creat/i.test(a)) - Number(/by|creat/i.test(b)))
    const others = columns.filter(
      (name) => actor !== undefined && !table.key.includes(name) && /id$|name$|login/i.test(name),
    )
    return [
      ...[...owning, ...others]
        .filter((name) => isActor(plain(cell(row, name))))
        .map((name) => ({ lookup: `${table.name}.${name}` })),
      ...columns.flatMap((name) =>
        pathsIn(plain(cell(row, name))).map((inside) => ({ lookup: `${table.name}.${name}`, inside })),
      ),
    ]
  }

  for (const carrier of carriers) {
    const { keys, value, is } = carrier
    const isOwnHeader =
      is === 'name' && keys.header !== undefined && !/auth|token|key|secret|session/i.test(keys.header)
    if (isOwnHeader && (value === actor || /^\d+$/.test(value))) yield keys
    const params = Object.entries(is === 'secret' ? credentialParams(value) : { credential: value })
    for (const [table, column] of placesFor(carrier, source.tables, users)) {
      const answer = await source.read({
        table: table.name,
        where: { [column]: params.map(([, text]) => text) },
      })
      for (const [param, text] of params) {
        const rows = ('rows' in answer ? answer.rows : []).filter((row) => {
          const stored = cell(row, column)
          return (isBytes(stored) ? stored.hex : plain(stored)) === text
        })
        if (rows.length === 1)
          for (const owner of ownersOf(table, rows[0]!))
            yield { ...keys, ...owner, where: { [column]: { param } } }
      }
    }
    if (isOwnHeader) yield keys
    if (is === 'secret' && /^eyJ[\w-]+\.eyJ/.test(value))
      for (const inside of pathsIn(value)) yield { ...keys, inside }
  }
}

/** Only columns whose names say that they may hold such a value are read, since each read may scan its table. */
function placesFor({ is }: Carrier, tables: readonly Table[], users: Table | undefined): [Table, string][] {
  return tables.flatMap((table) =>
    table.columns.flatMap(({ name, type }): [Table, string][] => {
      if (!['text', 'char', 'uuid', 'bytes'].includes(type)) return []
      const fits = {
        name: table === users && NAMES_A_USER.test(wordsOf(name).join(' ')),
        ending: /last_?(eight|8)|suffix|tail/i.test(name),
        secret: HOLDS_CREDENTIALS.test(table.name) || /session|token|api_?key|sid$/i.test(name),
      }
      return fits[is] ? [[table, name]] : []
    }),
  )
}
