import { InputError } from '../../model/errors.js'
import { isBroker, type KafkaSettings, SECURITY_NAMES, securityOf } from '../../sources/debezium/settings.js'

export interface FleetAddress extends KafkaSettings {
  /** It names the consumer group, and starts each topic's name. */
  readonly name: string
}

/** Reads `HOST:PORT[,HOST:PORT][/NAME][?SETTINGS]`. */
export function parseAddress(text: string): FleetAddress {
  const [, list = '', name = 'readback', query = ''] = /^([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/s.exec(text)!
  const brokers = list.split(',')
  if (!brokers.every(isBroker))
    throw refusal('the brokers are not understood', 'Write HOST:PORT, with commas between several.')
  // A dot could make the topics look like those of a Debezium connector, which its feed reads all of.
  if (!/^[\w-]{1,100}$/.test(name))
    throw refusal("the fleet's name is not understood", 'After the slash, use letters, digits, - and _.')
  const given = new Map(new URLSearchParams(query))
  const unknown = [...given.keys()].find((key) => !SECURITY_NAMES.includes(key))
  if (unknown !== undefined)
    throw refusal(`${unknown} is not understood`, `Use ${SECURITY_NAMES.join(', ')}.`)
  return { brokers, name, ...securityOf(given, refusal) }
}

function refusal(problem: string, hint: string): InputError {
  return new InputError('fleet-address', `in --fleet, ${problem}`, hint)
}
