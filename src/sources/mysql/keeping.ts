// What a column of each type does to a value that it is given.
import type { Keeping } from '../../model/schema.js'
import type { SchemaColumnRow } from './defaults.js'

export function keepingOf({ declared, type, collation }: SchemaColumnRow): Keeping | undefined {
  const [, name = '', inside = ''] = /^(\w+)(?:\(([^]*)\))?/.exec(declared) ?? []
  if (name === 'enum' || name === 'set') {
    const members = [...inside.matchAll(/'((?:[^']|'')*)'/g)].map(([, member = '']) =>
      member.replaceAll("''", "'").replaceAll('\\\\', '\\'),
    )
    return { notation: name, members, ...(collation?.endsWith('_ci') && { ignoresCase: true }) }
  }
  if (name === 'binary') return { notation: 'padded' }
  if (name === 'uuid') return { notation: 'uuid' }
  if (name === 'inet4' || name === 'inet6') return { notation: 'address' }
  if (type === 'integer' || type === 'date') return { places: 0 }
  if (type === 'time' || type === 'timestamp')
    return { places: Number(inside), ...(name === 'timestamp' && { zoned: true }) }
  const scale = inside.split(',')[1]
  return scale === undefined ? undefined : { places: Number(scale) }
}
