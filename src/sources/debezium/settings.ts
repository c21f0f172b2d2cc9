import { InputError } from '../../model/errors.js'

const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const
export const SECURITY_NAMES = ['kafka_tls', 'kafka_ca', 'kafka_sasl', 'kafka_user', 'kafka_password']
const NAMES = ['kafka', 'kafka_prefix', 'kafka_wait_s', ...SECURITY_NAMES]
const WAIT_S = { usual: 10, most: 100 }

/** How to reach a Kafka cluster. */
export interface KafkaSettings {
  readonly brokers: readonly string[]
  readonly isTls: boolean
  readonly caFile: string | undefined
  readonly sasl:
    | {
        readonly mechanism: (typeof MECHANISMS)[number]
        readonly username: string
        readonly password: string
      }
    | undefined
}

/** Where Debezium's topics are, from the query of the database's URL. */
export interface FeedSettings extends KafkaSettings {
  /** The connector's `topic.prefix`. */
  readonly prefix: string
  /** How long a poll waits for the feed to catch up. */
  readonly waitMs: number
}

type Refuse = (problem: string, hint: string) => InputError

/** Removes the feed's settings from the URL, which no driver would understand. Undefined if it has none. */
export function takeFeedSettings(url: URL): FeedSettings | undefined {
  const given = new Map([...url.searchParams].filter(([name]) => name.startsWith('kafka')))
  if (given.size === 0) return undefined
  url.search = url.search
    .slice(1)
    .split('&')
    .filter((pair) => !pair.startsWith('kafka'))
    .join('&')
  const unknown = [...given.keys()].find((name) => !NAMES.includes(name))
  if (unknown) throw refusal(`${unknown} is not understood`, `Use ${NAMES.join(', ')}.`)
  const brokers = given.get('kafka')?.split(',') ?? ['']
  if (!brokers.every(isBroker))
    throw refusal('kafka must list the brokers', 'Write kafka=HOST:PORT, with commas between several.')
  const prefix = given.get('kafka_prefix') ?? ''
  if (!/^[\w.-]+$/.test(prefix))
    throw refusal('kafka_prefix must name the topics', "Set kafka_prefix to the connector's topic.prefix.")
  const waitS = Number(given.get('kafka_wait_s') ?? WAIT_S.usual)
  if (!(waitS > 0 && waitS <= WAIT_S.most))
    throw refusal(
      'kafka_wait_s is out of range',
      `Give a number of seconds above 0, and up to ${WAIT_S.most}.`,
    )
  return { brokers, prefix, waitMs: 1000 * waitS, ...securityOf(given, refusal) }
}

export function isBroker(text: string): boolean {
  return Number(/^[\w.-]+:(\d+)$/.exec(text)?.[1]) < 65_536
}

export function securityOf(
  given: ReadonlyMap<string, string>,
  refuse: Refuse,
): Omit<KafkaSettings, 'brokers'> {
  const caFile = given.get('kafka_ca')
  const tls = given.get('kafka_tls') ?? String(caFile !== undefined)
  if (tls !== 'true' && (tls !== 'false' || caFile !== undefined))
    throw refuse('kafka_tls is not understood', 'Use true, or false where there is no kafka_ca.')
  return { isTls: tls === 'true', caFile, sasl: saslOf(given, refuse) }
}

function saslOf(given: ReadonlyMap<string, string>, refuse: Refuse): KafkaSettings['sasl'] {
  if (!['kafka_sasl', 'kafka_user', 'kafka_password'].some((name) => given.has(name))) return undefined
  const mechanism = MECHANISMS.find((one) => one === given.get('kafka_sasl')?.toUpperCase())
  if (!mechanism) throw refuse('kafka_sasl must name a mechanism', `Use ${MECHANISMS.join(', ')}.`)
  const [username, password] = [
    given.get('kafka_user'),
    given.get('kafka_password') ?? process.env.KAFKA_PASSWORD,
  ]
  if (username && password) return { mechanism, username, password }
  throw refuse('kafka_sasl lacks its account', 'Add kafka_user, and put the password in KAFKA_PASSWORD.')
}

function refusal(problem: string, hint: string): InputError {
  return new InputError('database-url', `in the database URL, ${problem}`, hint)
}
