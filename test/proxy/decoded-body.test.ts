import { expect, test } from 'vitest'
import { decodedBody } from '../../src/proxy/decoded-body.js'
import { zstd } from './zstd.js'

// Both come from libzstd.
const NOTES = Buffer.from(
  'KLUv/WDHAd0DAFQDW3siaWQiOjAsIm5vdGUiOiJjYWxtIn0sMTIzNDU2Nzg5MTExMTExMTExMjIyMjIyMjIyMl0eAAARUB+oGagF1AdqBmoB9YGaQS1zq09uNYtbLXCr7201c1stbauPbTWvrTa1ARlQBCgHFAYUAcoBhQFFgHJAMXSYeA==',
  'base64',
)
const MEBIBYTE_OF_ZEROS = Buffer.from(
  'KLUv/aAAABAAVAAAEAAAAQD7/znAAgIAEAACABAAAgAQAAIAEAACABAAAgAQAAMAEAA=',
  'base64',
)

const decoded = (bytes, limit) =>
  decodedBody({ bytes, truncated: false }, { 'content-encoding': 'zstd' }, limit)

test('a zstd body is decoded, in one frame or several', () => {
  expect(JSON.parse(decoded(NOTES))).toEqual(Array.from({ length: 30 }, (_, id) => ({ id, note: 'calm' })))
  expect(decoded(MEBIBYTE_OF_ZEROS).equals(Buffer.alloc(2 ** 20))).toBe(true)
  expect(String(decoded(Buffer.concat([zstd('one '), zstd('two')])))).toBe('one two')
})

test('a zstd body that is cut off, too long, or asks for a huge window is not decoded', () => {
  expect(decoded(NOTES.subarray(0, -4))).toBeUndefined()
  expect(decoded(MEBIBYTE_OF_ZEROS, 1000)).toBeUndefined()
  expect(decoded(Buffer.concat([zstd('one'), zstd('two', 30)]))).toBeUndefined()
})
