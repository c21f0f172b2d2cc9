import { parseExactJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { type Decoder, type Decoding, isBelow, leavesAt } from './decoding.js'

const LONGEST_TEXT = 1024 * 1024

/** JSON in a field's text: `payload={"user": {"id": 7}}` gives `payload.user.id`. */
export const jsonTexts: Decoder = ({ params }) =>
  Object.entries(params).flatMap(([name, text]): Decoding[] => {
    if (typeof text !== 'string' || text.length > LONGEST_TEXT || !/^\s*[{[]/.test(text)) return []
    const read: Decoding['read'] = () => {
      const data = orNothing(() => parseExactJson(text))
      const leaves = data === undefined ? undefined : leavesAt(name, data)
      if (!leaves) return undefined
      // The field's own name stands for its text, so a list of scalars needs another.
      const list = Array.isArray(data) ? leaves[name] : undefined
      const own = list === undefined ? leaves : { [`${name}.*`]: list }
      return { replaces: [name], params: Object.hasOwn(own, name) ? {} : own, tree: [name, data] }
    }
    return [{ kind: 'json', name, gives: (other) => isBelow(other, name), read }]
  })
