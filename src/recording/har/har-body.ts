import { realpath, stat } from 'node:fs/promises'
import { dirname, resolve, sep } from 'node:path'
import { FILE_LIMITS_MIB, readBytes } from '../../files/read-text.js'
import { InputError } from '../../model/errors.js'
import { parseContentType } from '../../proxy/content-type.js'
import { urlencoded } from '../../proxy/forms.js'
import type { RecordedExchange } from '../recording.js'
import type { Har, HarBody } from './har-file.js'

export interface BodyContext extends Pick<Har, 'file' | 'encodesParams'> {
  readonly warn: (problem: string) => void
}

/** A body as the HAR holds it: in place, in base64, or in a file beside it. */
export async function contentOf(body: HarBody, context: BodyContext): Promise<Buffer | string | undefined> {
  const attached = body._file ?? body._sha1
  if (attached && !body.text) return attachment(attached, context)
  if (!body.text) return undefined
  if (body.encoding !== 'base64') return body.text
  const packed = body.text.replace(/\s/g, '')
  if (/^[A-Za-z\d+/_-]*={0,2}$/.test(packed) && packed.length % 4 !== 1) return Buffer.from(packed, 'base64')
  context.warn('is marked base64 but is not, and was read as it stands')
  return body.text
}

/** A HAR may come from anyone, so that it can name no file outside its own folder. */
async function attachment(name: string, { file: harFile, warn }: BodyContext): Promise<Buffer | undefined> {
  try {
    const folder = await realpath(dirname(harFile))
    const file = await realpath(resolve(folder, name))
    const isBeside = file.startsWith(folder.endsWith(sep) ? folder : folder + sep)
    if (isBeside && (await stat(file)).isFile()) return await readBytes(file, 'body')
  } catch (error) {
    // Any other failure gets the same warning as a file that is elsewhere.
    if (error instanceof InputError && error.code === 'file-too-large') {
      warn(`is in a file of over ${FILE_LIMITS_MIB.typed} MiB`)
      return undefined
    }
  }
  warn('is in a file that is not beside the HAR')
  return undefined
}

/** The format does not say whether `params` are as they were typed or as they were sent, and exporters differ. */
function areEncoded(
  pairs: [string, string][],
  length: number,
  { encodesParams, warn }: BodyContext,
): boolean {
  const texts = pairs.flat()
  if (!texts.some((text) => /%[\da-f]{2}|\+/i.test(text))) return false
  if (length === Buffer.byteLength(pairs.map((pair) => pair.join('=')).join('&'))) return true
  if (length === new URLSearchParams(pairs).toString().length) return false
  if (encodesParams !== undefined) return encodesParams
  if (texts.some((text) => /[^!-~]|&|%(?![\da-f]{2})/i.test(text))) return false
  const hasEscapes = texts.some((text) => text.includes('%'))
  warn(
    `has params that may or may not be percent-encoded, and was read as ${hasEscapes ? 'encoded' : 'typed'}`,
  )
  return hasEscapes
}

/** The form of a request that has `params` and no text. `length` is that of the body, or 0. */
export function formOf(
  { params }: HarBody,
  contentType: string | undefined,
  length: number,
  context: BodyContext,
): Partial<RecordedExchange> {
  if (!params?.length) return {}
  const { media, charset } = parseContentType(contentType)
  const pairs = params.map(({ name, value }): [string, string] => [name, value ?? ''])
  const encoded = !media.startsWith('multipart/') && areEncoded(pairs, length, context)
  const decode = (text: string): string =>
    encoded ? (urlencoded(Buffer.from(`=${text}`), charset).fields[0]?.[1] ?? text) : text
  const files = params.flatMap(({ name, fileName }) => (fileName ? [{ name, filename: fileName }] : []))
  return {
    form: params.map(({ name, value, fileName }) => [decode(name), fileName || decode(value ?? '')]),
    ...(files.length > 0 && { multipart_files: files }),
  }
}
