import { sha256 } from '../model/digest.js'
import { BODY_LIMITS, requireWithin } from './body-limits.js'
import { type ContentType, decodeText, parameterOf, parseContentType } from './content-type.js'

/** No client writes a part's headers so long. */
const MAX_HEAD_BYTES = 64 * 1024

export type FormField = readonly [name: string, value: string]

export interface FormFile {
  readonly name: string
  readonly filename: string
}

export interface Form {
  /** In the order sent. A file stands as its file name. */
  readonly fields: readonly FormField[]
  readonly files: readonly FormFile[]
  /** Of the files' contents. */
  readonly digests?: readonly string[]
  /** A field was not in the charset, and is left out. */
  readonly isPartial?: true
}

/** Undefined if the body is no form, or is a damaged one. Throws `BodyLimitError`. */
export function readForm(body: Buffer, { media, charset, boundary }: ContentType): Form | undefined {
  if (media === 'application/x-www-form-urlencoded') {
    requireFewFields(body, '&', 1)
    return { ...urlencoded(body, charset), files: [] }
  }
  if (media !== 'multipart/form-data' || !boundary) return undefined
  requireFewFields(body, `\r\n--${boundary}`, 0)
  return multipart(body, boundary, charset)
}

/** `count` is the number of fields in a form that has no separator. */
function requireFewFields(body: Buffer, separator: string, count: number): void {
  for (let at = -1; (at = body.indexOf(separator, at + 1, 'latin1')) >= 0; ) {
    requireWithin(++count, BODY_LIMITS.formFields, 'fields')
  }
}

export function urlencoded(bytes: Buffer, charset?: string): Omit<Form, 'files'> {
  const decode = (part: string): string | undefined => {
    const unescaped = part
      .replaceAll('+', ' ')
      .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
    return decodeText(Buffer.from(unescaped, 'latin1'), charset)
  }
  const pairs = bytes.toString('latin1').split('&').filter(Boolean)
  const fields = pairs.flatMap((pair): FormField[] => {
    const at = pair.includes('=') ? pair.indexOf('=') : pair.length
    const [name, value] = [decode(pair.slice(0, at)), decode(pair.slice(at + 1))]
    return name === undefined || value === undefined ? [] : [[name, value]]
  })
  return { fields, ...(fields.length < pairs.length && { isPartial: true }) }
}

function multipart(body: Buffer, boundary: string, formCharset: string | undefined): Form | undefined {
  const parts = `\r\n${body.toString('latin1')}`.split(`\r\n--${boundary}`).slice(1)
  if (!parts.pop()?.startsWith('--')) return undefined
  const fields: FormField[] = []
  const files: FormFile[] = []
  const digests: string[] = []
  for (const part of parts) {
    const headEnd = part.indexOf('\r\n\r\n')
    if (headEnd < 0 || headEnd > MAX_HEAD_BYTES) return undefined
    const head = Buffer.from(part.slice(0, headEnd), 'latin1').toString('utf8')
    const disposition = /\r\ncontent-disposition:([^\r\n]*)/i.exec(head)?.[1] ?? ''
    const name = parameterOf(disposition, 'name')?.replaceAll('%22', '"')
    if (name === undefined) return undefined
    const filename = parameterOf(disposition, 'filename')?.replaceAll('%22', '"')
    const { charset = formCharset } = parseContentType(/\r\ncontent-type:([^\r\n]*)/i.exec(head)?.[1])
    const content = Buffer.from(part.slice(headEnd + 4), 'latin1')
    const value = filename ?? decodeText(content, charset)
    if (value !== undefined) fields.push([name, value])
    if (!filename) continue
    files.push({ name, filename })
    digests.push(sha256(content))
  }
  return {
    fields,
    files,
    ...(digests.length > 0 && { digests }),
    ...(fields.length < parts.length && { isPartial: true }),
  }
}
