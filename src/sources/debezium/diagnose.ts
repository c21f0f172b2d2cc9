import type { MethodFinding, Requirement } from '../../model/diagnosis.js'
import { UnreadableError } from '../../model/errors.js'
import { orNothing } from '../../model/or-nothing.js'
import { cell } from '../../model/value.js'
import { assumption } from '../server/catalog-parts.js'
import type { Connector } from './connector.js'
import { DebeziumFeed } from './feed.js'
import type { FeedSettings } from './settings.js'
import { ASSUMES, METHOD } from './with-feed.js'

export interface Setting {
  readonly name: string
  readonly right: string
  /** Tests its value, which is empty if it is not set. By default, only the right one will do. */
  readonly allows?: RegExp
  /** What goes wrong otherwise. */
  readonly why: string
}

/** What an engine finds in its database, and asks of its connector. */
export interface EngineFeed {
  readonly missing: readonly Requirement[]
  readonly assumes: readonly string[]
  readonly settings: readonly Setting[]
  /** The word for a schema in the connector's filters. */
  readonly container: 'schema' | 'database'
  readonly tables: readonly {
    readonly schema: string
    readonly name: string
    readonly columns: readonly string[]
  }[]
  /** A running connector writes to the database all the time. */
  readonly hasHeartbeat: boolean
}

const ROUNDS = 'values are rounded, or cannot be read'

function commonSettings(prefix: string): Setting[] {
  return [
    { name: 'topic.prefix', right: prefix, why: 'kafka_prefix names the topics of another connector' },
    { name: 'provide.transaction.metadata', right: 'true', why: 'the feed tells no transactions' },
    {
      name: 'topic.transaction',
      right: 'transaction',
      allows: /^(transaction)?$/,
      why: 'that topic is not found',
    },
    {
      name: 'value.converter',
      right: 'org.apache.kafka.connect.json.JsonConverter',
      why: 'the events may not be JSON',
    },
    {
      name: 'value.converter.replace.null.with.default',
      right: 'false',
      why: "a NULL is told as the column's default",
    },
    { name: 'decimal.handling.mode', right: 'precise', allows: /^(precise|string)?$/i, why: ROUNDS },
    {
      name: 'time.precision.mode',
      right: 'adaptive_time_microseconds',
      allows: /^(adaptive\w*)?$/i,
      why: ROUNDS,
    },
    { name: 'binary.handling.mode', right: 'bytes', allows: /^(bytes|base64)?$/i, why: ROUNDS },
    { name: 'include.unknown.datatypes', right: 'true', why: 'a column of a rare type is left out' },
    { name: 'skipped.operations', right: 't', allows: /^(t|none)?$/i, why: 'some writes are left out' },
    {
      name: 'poll.interval.ms',
      right: '20',
      allows: /^(\d\d?|100)$/,
      why: 'each poll waits long for the feed',
    },
  ]
}

export async function feedFinding(
  engine: EngineFeed,
  settings: FeedSettings,
  connector: Connector | undefined,
): Promise<MethodFinding> {
  const wanted = [...commonSettings(settings.prefix), ...engine.settings]
  const unchecked = [
    'The connector leaves out no table or column, and has these settings, all of which --connector checks:',
    ...wanted.map((setting) => `    ${lineOf(setting)}`),
  ]
  const transforms = cell(connector, 'transforms')
    ? ["The connector's transforms keep its topics' prefix and its events' shape"]
    : []
  return {
    name: METHOD,
    summary: "takes the transactions from Debezium's topics, and checks them against snapshots",
    chosenBy: ['auto', 'log'],
    isRequired: true,
    missing: [
      ...engine.missing,
      ...(connector ? [...wrongSettings(wanted, connector), ...filters(engine, connector)] : []),
      ...(await liveProblems(settings, engine.hasHeartbeat)),
    ],
    assumes: [ASSUMES, ...engine.assumes, ...(connector ? transforms : unchecked)],
  }
}

function lineOf({ name, right }: Setting): string {
  return `"${name}": ${JSON.stringify(right)}`
}

function wrongSettings(wanted: readonly Setting[], connector: Connector): Requirement[] {
  return wanted.flatMap((setting) => {
    const { name, right, allows, why } = setting
    const value = cell(connector, name) ?? ''
    if (allows ? allows.test(value) : value === right) return []
    return {
      problem: `the connector's ${name} is ${value || 'not set'}, so that ${why}`,
      fix: [lineOf(setting)],
    }
  })
}

/** Debezium's filters are lists of regular expressions, which must match a whole name in any case. */
function filters({ container, tables }: EngineFeed, connector: Connector): Requirement[] {
  const matches = (list: string, name: string): boolean =>
    list
      .split(/(?<!\\),/)
      .some((pattern) => orNothing(() => new RegExp(`^(?:${pattern.trim()})$`, 'i').test(name)))
  const names = {
    [container]: [...new Set(tables.map(({ schema }) => schema))],
    table: tables.map(({ schema, name }) => `${schema}.${name}`),
    column: tables.flatMap(({ schema, name, columns }) =>
      columns.map((column) => `${schema}.${name}.${column}`),
    ),
  }
  return Object.entries(connector).flatMap(([setting, list]) => {
    const [, level = '', kind] =
      /^(\w+)\.(include\.list$|exclude\.list$|mask\.|truncate\.)/.exec(setting) ?? []
    const hit = (list ? (cell(names, level) ?? []) : []).filter(
      (name) => matches(list, name) !== (kind === 'include.list'),
    )
    return assumption(
      `the connector's ${setting} leaves out or alters these, so that a write to them is a gap`,
      hit,
    ).map((problem) => ({
      problem,
      fix: [`Change ${setting}, or name the tables under frame.database.allow_tables.`],
    }))
  })
}

async function liveProblems(settings: FeedSettings, hasHeartbeat: boolean): Promise<Requirement[]> {
  let feed: DebeziumFeed | undefined
  try {
    feed = await DebeziumFeed.open(settings)
    const problem = feed.topicProblem
    if (problem) {
      const fix = [
        'Check kafka_prefix, provide.transaction.metadata, and that the account may read the topics.',
        'Then create the topic, after deleting one that has more partitions:',
        `kafka-topics.sh --bootstrap-server ${settings.brokers[0]} --create --topic ${settings.prefix}.transaction --partitions 1`,
      ]
      return [{ problem, fix }]
    }
    if (hasHeartbeat) await feed.catchUp((ended) => ended.length > 0)
    return feed.takeTroubles().map(({ reason }) => ({ problem: reason, fix: [] }))
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    return [{ problem: error.message, fix: ["Check the URL's kafka settings, and that the brokers run."] }]
  } finally {
    await feed?.close()
  }
}
