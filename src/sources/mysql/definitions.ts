import type { Definition } from '../source.js'
import { type MysqlConnection, quoteName, quoteText } from './connection.js'
import { type Holds, seesRoutines } from './rights.js'

const NEXT_ID = /^(\).*? ENGINE=\w+) AUTO_INCREMENT=(\d+)/m
const INDEX = /,\n {2}(?:UNIQUE |FULLTEXT |SPATIAL )?KEY `((?:[^`]|``)+)`.*?(?=,?\n)/g

/** Splits SHOW CREATE TABLE into the table, its indexes and its counter. MySQL 8 caches the catalog's counter. */
export function splitCreateTable(
  name: string,
  statement: string,
  nameOf: (name: string) => string,
): { definitions: Definition[]; nextId: bigint } {
  const indexes = [...statement.matchAll(INDEX)].map(([text, index = '']) => ({
    object: 'index',
    name: nameOf(index.replaceAll('``', '`')),
    text: `${name}${text}`,
  }))
  const text = statement.replace(NEXT_ID, '$1').replace(INDEX, '')
  return {
    definitions: [{ object: 'table', name, text }, ...indexes],
    nextId: BigInt(NEXT_ID.exec(statement)?.[2] ?? 1),
  }
}

/** The text of each of a table's indexes, without the table's name. */
export function indexesOf(table: string, definitions: readonly Definition[]): string[] {
  return definitions.flatMap(({ object, text }) =>
    object === 'index' && text.startsWith(`${table},\n`) ? text.slice(table.length) : [],
  )
}

/** What a foreign key does to its own rows when their parent goes, and when the parent's key changes. */
export interface Actions {
  readonly onDelete: 'remove' | 'change' | 'nothing'
  readonly followsUpdate: boolean
}

/** Read from SHOW CREATE TABLE, since REFERENTIAL_CONSTRAINTS is empty for an account that may only SELECT. */
export function actionsOf(statement: string, constraint: string): Actions {
  const start = statement.indexOf(`\n  CONSTRAINT ${quoteName(constraint)} FOREIGN KEY `)
  if (start < 0) return { onDelete: 'remove', followsUpdate: true }
  const [, line = ''] = statement
    .slice(start)
    .replace(/`[^`]*`/g, '')
    .split('\n')
  const action = /ON DELETE (CASCADE|SET)/.exec(line)?.[1]
  return {
    onDelete: action === 'CASCADE' ? 'remove' : action ? 'change' : 'nothing',
    followsUpdate: /ON UPDATE (CASCADE|SET)/.test(line),
  }
}

// Each gives a name, then a body that is NULL or empty where it is hidden, then what else defines it.
const QUERIES = {
  trigger: `SELECT trigger_name, action_statement, event_object_table, event_manipulation, action_timing,
      action_order, definer, IF(action_statement IS NULL, created, NULL)
    FROM information_schema.triggers WHERE event_object_schema =`,
  view: `SELECT table_name, view_definition, check_option, definer, security_type
    FROM information_schema.views WHERE table_schema =`,
  routine: `SELECT routine_name, routine_definition, routine_type, dtd_identifier, definer, security_type,
      IF(routine_definition IS NULL, last_altered, NULL)
    FROM information_schema.routines WHERE routine_schema =`,
  event: `SELECT event_name, event_definition, execute_at, interval_value, interval_field, status, definer
    FROM information_schema.events WHERE event_schema =`,
}

export type Program = keyof typeof QUERIES

const COUNTS = `SHOW GLOBAL STATUS
  WHERE variable_name LIKE 'Com_create%' OR variable_name LIKE 'Com_alter%' OR variable_name LIKE 'Com_drop%'`

/** The words by which the server counts the statements on each. */
const COUNTED: Record<Program, string> = {
  trigger: 'trigger',
  view: 'view',
  routine: 'procedure|function|package|package_body',
  event: 'event',
}

export const statementsOn = (program: Program): string => `${program} statements`

export function hiddenChange(program: Program, schema: string, place = ''): string {
  const grant = {
    trigger: `TRIGGER on ${schema}.*`,
    view: `SHOW VIEW on ${schema}.*`,
    routine: 'SELECT on mysql.proc, or SHOW_ROUTINE on MySQL',
    event: `EVENT on ${schema}.*`,
  }[program]
  const article = program === 'event' ? 'an' : 'a'
  return `${article} ${program} was created, changed or dropped${place}, and the account cannot see it (grant ${grant})`
}

/** Any account may read how often the server was told to create, alter or drop a program, though not where. */
async function programStatements(
  connection: MysqlConnection,
  schema: string,
  hidden: readonly Program[],
): Promise<Definition[]> {
  const counts = hidden.length > 0 ? await connection.text(COUNTS) : []
  return hidden.map((program) => {
    const counter = new RegExp(`^Com_(create|alter|drop)_(${COUNTED[program]})$`)
    return {
      object: statementsOn(program),
      name: schema,
      text: JSON.stringify(counts.filter(([name]) => counter.test(name ?? ''))),
      doubt: hiddenChange(program, schema, ' somewhere on this server'),
    }
  })
}

/** A sequence that is restarted and then used reserves the same numbers again, so its state does not show it. */
export async function sequenceStatements(connection: MysqlConnection, schema: string): Promise<Definition> {
  return {
    object: 'sequence statements',
    name: schema,
    text: JSON.stringify(await connection.text("SHOW GLOBAL STATUS LIKE 'Com\\_alter\\_sequence'")),
    doubt: 'a sequence on this server was altered, and may have been restarted',
  }
}

/** Its character set, its collation and, where the server has them, its comment and its encryption. */
export async function readSchemaSettings(connection: MysqlConnection, schema: string): Promise<Definition> {
  const rows = await connection.text(
    `SELECT * FROM information_schema.schemata WHERE schema_name = ${quoteText(schema)}`,
  )
  return { object: 'configuration of the database', name: schema, text: JSON.stringify(rows), isAspect: true }
}

/** Triggers, views, routines and events, as far as the server shows them to this account. */
export async function readPrograms(
  connection: MysqlConnection,
  schema: string,
  holds: Holds,
  nameOf: (name: string) => string,
): Promise<{ definitions: Definition[]; hasClosedViews: boolean }> {
  const definitions: Definition[] = []
  const hidden = new Set<Program>()
  for (const object of Object.keys(QUERIES) as Program[]) {
    for (const [bare, body, ...rest] of await connection.text(`${QUERIES[object]} ${quoteText(schema)}`)) {
      definitions.push({ object, name: nameOf(bare ?? ''), text: JSON.stringify([body, ...rest]) })
      if (!body) hidden.add(object)
    }
  }
  if (!holds('TRIGGER', schema)) hidden.add('trigger')
  if (!(await seesRoutines(connection, holds))) hidden.add('routine')
  if (!holds('EVENT', schema)) hidden.add('event')
  definitions.push(...(await programStatements(connection, schema, [...hidden])))
  return { definitions, hasClosedViews: hidden.has('view') }
}
