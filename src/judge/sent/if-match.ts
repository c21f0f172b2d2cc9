// With `If-Match: "3"` a client asks the app to refuse the write unless the record is still at version 3. An app that
// ignores this overwrites somebody's later edit, and each sent value lands all the same.
import { because, type Reason } from '../../model/reason.js'
import { IF_MATCH } from '../../model/request.js'
import { wordsOf } from '../../model/secret-names.js'
import { cell, itemsOf, textOf } from '../../model/value.js'
import type { WriteContext } from '../write-context.js'

const VERSION = /^((lock|row|record) )?(version|revision|rev)( (id|no|number))?$|^etag$/

/** Doubts a write whose record had left the version that it names. An ETag that is made in another way shows nothing. */
export function staleCondition({ write, contract, tables }: WriteContext): Reason[] {
  const header = itemsOf(cell(write.headers ?? {}, IF_MATCH) ?? []).map((one) => textOf(one ?? ''))
  const tags = header.flatMap((one) => one.split(',')).map(bare)
  if (tags.length === 0) return []
  const versions = tables.entries.flatMap(({ change: { table, before = {}, columns } }) =>
    columns.flatMap((column) =>
      VERSION.test(wordsOf(column).join(' '))
        ? { table, column, text: bare(textOf(cell(before, column) ?? '')) }
        : [],
    ),
  )
  if (versions.some(({ text }) => tags.includes(text))) return []
  const passed = versions.find(
    ({ table, text }) =>
      contract.effects.some(({ place }) => 'table' in place && place.table === table) &&
      tags.every((tag) => mayPrecede(tag, text)),
  )
  if (!passed) return []
  const text = `If-Match names another version than ${passed.table}.${passed.column} held, and the app wrote all the same: look whether it overwrote somebody's edit`
  return [because('pin-differs', text, IF_MATCH)]
}

function bare(tag: string): string {
  return tag.trim().replace(/^(?:W\/)?"(.*)"$/, '$1')
}

/** A lower number, or a token of the same length. */
function mayPrecede(tag: string, version: string): boolean {
  const isCounted = /^\d+$/.test(tag) && /^\d+$/.test(version)
  return isCounted ? BigInt(tag) < BigInt(version) : tag.length === version.length && tag.length >= 8
}
