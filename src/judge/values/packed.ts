import { brotliDecompressSync, inflateRawSync, unzipSync } from 'node:zlib'
import { memoized } from '../../model/collections.js'
import { orNothing } from '../../model/or-nothing.js'
import { type BytesValue, isBytes, textOf, type Value } from '../../model/value.js'
import { RESPELLED } from './escapes.js'

const LIMIT = { maxOutputLength: 16 * 2 ** 20 }

/** The text in bytes that are compressed with gzip, zlib, raw deflate or Brotli. */
export const unpacked = memoized(({ hex }: BytesValue): string[] => {
  const bytes = Buffer.from(hex, 'hex')
  for (const unpack of [unzipSync, inflateRawSync, brotliDecompressSync]) {
    const text = orNothing(() => unpack(bytes, LIMIT).toString())
    if (text) return [text]
  }
  return []
})

/** A stored value as text, as what it unpacks to, and with its escapes in the usual spelling. */
export function readableTexts(value: Value | undefined): string[] {
  const texts = [textOf(value ?? ''), ...(isBytes(value) ? unpacked(value) : [])]
  return [...new Set(texts.flatMap((text) => [text, RESPELLED.html(RESPELLED.json_text(text))]))]
}
