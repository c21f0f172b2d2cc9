import { inflateSync } from 'node:zlib'
import { isJsonObject, parseExactJson, toValue } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { isNumber, textOf } from '../../model/value.js'

const MAX_BYTES = 2 ** 20
const MAX_PARTS = 4

/**
 * The texts and numbers in a session's data, by dotted path. It is JSON: as it is, or as one part of a signed text, in
 * base 64 and perhaps compressed. That covers a JWT, and the sessions of Django and Express. The app checks the signature.
 */
export function sessionValues(data: string): Map<string, string> {
  const parts = data.split(/[.:]/, MAX_PARTS).flatMap((part) => {
    const bytes = Buffer.from(part, 'base64')
    return [bytes, orNothing(() => inflateSync(bytes, { maxOutputLength: MAX_BYTES })) ?? []]
      .flat()
      .map(String)
  })
  const documents = [data, ...parts].map((text) => orNothing(() => parseExactJson(text)))
  return new Map(documents.filter(isJsonObject).flatMap((document) => leaves(document, '')))
}

function leaves(data: unknown, path: string): [string, string][] {
  if (isJsonObject(data))
    return Object.entries(data).flatMap(([key, member]) => leaves(member, path ? `${path}.${key}` : key))
  const value = toValue(data ?? null)
  return (typeof value === 'string' && value !== '') || isNumber(value) ? [[path, textOf(value)]] : []
}
