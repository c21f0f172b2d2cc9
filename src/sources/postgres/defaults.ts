import type { ColumnDefault } from '../../model/schema.js'
import type { Value } from '../../model/value.js'
import type { ColumnRow } from './catalog-queries.js'
import type { Connection } from './connection.js'
import { rowsOf } from './values.js'

const NOW = String.raw`(?:(?:now|(?:clock|statement|transaction)_timestamp)\(\)|'now'::text|(?:CURRENT_(?:TIMESTAMP|DATE|TIME)|LOCALTIME(?:STAMP)?)(?:\(\d\))?)`
const CAST = String.raw`::(?:date|time(?:stamp)?(?:\(\d\))? with(?:out)? time zone)`
// In another zone than UTC, the stored time is not the clock's.
const UTC = `'(?:Etc/)?UTC'::text`
const CLOCK = new RegExp(
  String.raw`^(?:\(|timezone\(${UTC}, )*${NOW}(?:\)|${CAST}| AT TIME ZONE ${UTC})*$`,
  'i',
)
const COUNTER = /^\(?nextval\('(?:[^']|'')+'::regclass\)(?:\)::\w+)?$/

const CONSTANT_NODE =
  /^\{(CONST|FUNCEXPR|RELABELTYPE|ARRAYEXPR|ARRAYCOERCEEXPR|CASETESTEXPR|COERCETODOMAIN|COERCEVIAIO)$/

/** Whether the parse tree holds only constants and casts. A function call has a `funcformat` of 0 or 3. */
function isConstant(tree: string): boolean {
  const nodes = tree.match(/\{\w+/g) ?? []
  return nodes.every((node) => CONSTANT_NODE.test(node)) && !/:funcformat [03]/.test(tree)
}

/** The default, or the query that gives its value. Only the server knows that `1` is stored as `1.00`. */
function classify({ generated, identity, expression, tree, declared }: ColumnRow): ColumnDefault | string {
  if (generated) return { kind: 'computed' }
  if (identity) return { kind: 'counter' }
  if (expression === null || tree === null) return { kind: 'value', value: null }
  if (COUNTER.test(expression)) return { kind: 'counter' }
  if (CLOCK.test(expression)) return { kind: 'clock' }
  return isConstant(tree) ? `SELECT CAST((${expression}) AS ${declared}) AS value` : { kind: 'expression' }
}

async function evaluate(connection: Connection, queries: readonly string[]): Promise<(Value | undefined)[]> {
  if (queries.length === 0) return []
  try {
    return (await connection.isolated(queries)).map((result) => rowsOf(result)[0]?.value)
  } catch {
    // A default may not fit its column, or its type may lie in a closed schema. That spoils no other.
    if (queries.length === 1) return [undefined]
    const values: (Value | undefined)[] = []
    for (const query of queries) values.push(...(await evaluate(connection, [query])))
    return values
  }
}

export async function readDefaults(
  connection: Connection,
  columns: readonly ColumnRow[],
): Promise<(column: ColumnRow) => ColumnDefault> {
  const queries = [...new Set(columns.map(classify).filter((found) => typeof found === 'string'))]
  const values = await evaluate(connection, queries)
  const answers = new Map(queries.map((query, index) => [query, values[index]]))
  return (column) => {
    const found = classify(column)
    if (typeof found !== 'string') return found
    const value = answers.get(found)
    return value === undefined ? { kind: 'expression' } : { kind: 'value', value }
  }
}
