import { orNothing } from '../model/or-nothing.js'
import type { YamlNode } from './yaml-node.js'

export function readZone(node: YamlNode, words: readonly string[] = ['local']): string {
  const zone = node.text ?? 'UTC'
  if (zone === 'UTC' || words.includes(zone)) return zone
  const [, hours, minutes = '00'] = /^([+-](?:0\d|1[0-4]))(?::?([0-5]\d))?$/.exec(zone) ?? []
  if (hours) return `${hours}:${minutes}`
  if (orNothing(() => new Intl.DateTimeFormat('en', { timeZone: zone }))) return zone
  throw node.refusal(
    'invalid-value',
    `"${zone}" is not a time zone`,
    `Use a name such as Europe/Oslo, an offset such as "+02:00", or ${words.join(' or ')}.`,
  )
}
