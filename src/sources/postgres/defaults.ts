import type { ColumnDefault } from '../../model/schema.js'
import { isNumber, type Row } from '../../model/value.js'
import { type Nature, natureOf, OPAQUE, SAMPLES, sampledDefault } from '../server/expression-default.js'
import type { ColumnRow } from './catalog-queries.js'
import type { PostgresConnection } from './connection.js'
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

/** An expression that the server is asked for. Only it knows that `1` is stored as `1.00`. */
interface Question {
  readonly expression: string
  readonly nature: Nature
  readonly query: string
}

function classify({ generated, identity, expression, tree, declared }: ColumnRow): ColumnDefault | Question {
  if (generated) return { kind: 'computed' }
  if (identity) return { kind: 'counter' }
  if (expression === null || tree === null) return { kind: 'value', value: null }
  if (COUNTER.test(expression)) return { kind: 'counter' }
  if (CLOCK.test(expression)) return { kind: 'clock' }
  const nature = isConstant(tree) ? 'fixed' : natureOf(expression)
  if (!nature) return OPAQUE
  const now = /(clock|statement)_timestamp/.test(expression) ? 'clock_timestamp()' : 'now()'
  const query = `SELECT CAST((${expression}) AS ${declared}) AS value, extract(epoch FROM ${now}) AS now
    FROM generate_series(1, ${nature === 'random' ? SAMPLES : 1})`
  return { expression, nature, query }
}

async function evaluate(connection: PostgresConnection, queries: readonly string[]): Promise<Row[][]> {
  if (queries.length === 0) return []
  try {
    return (await connection.isolated(queries)).map(rowsOf)
  } catch {
    // A default may not fit its column, or have a type that we may not use. Its failure must not affect the others.
    if (queries.length === 1) return [[]]
    const answers: Row[][] = []
    for (const query of queries) answers.push(...(await evaluate(connection, [query])))
    return answers
  }
}

export async function readDefaults(
  connection: PostgresConnection,
  columns: readonly ColumnRow[],
): Promise<(column: ColumnRow) => ColumnDefault> {
  const queries = [
    ...new Set(columns.map(classify).flatMap((found) => ('query' in found ? found.query : []))),
  ]
  const results = await evaluate(connection, queries)
  const answers = new Map(queries.map((query, index) => [query, results[index]]))
  return (column) => {
    const found = classify(column)
    if (!('query' in found)) return found
    const rows = answers.get(found.query) ?? []
    const now = rows[0]?.now
    const samples = rows.map(({ value = null }) => value)
    return sampledDefault(found.expression, found.nature, samples, isNumber(now) ? Number(now.num) : 0)
  }
}
