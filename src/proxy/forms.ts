import { type ContentType, decodeText, parameterOf, parseContentType } from './content-type.js'

export type Field = readonly [name: string, value: string]

export interface FormFile {
  readonly name: string
  readonly filename: string
}

export interface Form {
  /** In the order sent. A file stands as its file name. */
  readonly fields: readonly Field[]
  readonly files: readonly FormFile[]
}

/** Undefined if the body is no form, or is a damaged one. */
export function readForm(body: Buffer, { media, charset, boundary }: ContentType): Form | undefined {
  if (media === 'application/x-www-form-urlencoded') return { fields: urlencoded(body, charset), files: [] }
  return media === 'multipart/form-data' && boundary ? multipart(body, boundary, charset) : undefined
}

/** A field that is not in the charset is left out. */
export function urlencoded(bytes: Buffer, charset?: string): Field[] {
  const decode = (part: string): string | undefined => {
    const unescaped = part
      .replaceAll('+', ' ')
      .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)))
    return decodeText(Buffer.from(unescaped, 'latin1'), charset)
  }
  const pairs = bytes.toString('latin1').split('&').filter(Boolean)
  return pairs.flatMap((pair): Field[] => {
    const at = pair.includes('=') ? pair.indexOf('=') : pair.length
    const [name, value] = [decode(pair.slice(0, at)), decode(pair.slice(at + 1))]
    return name === undefined || value === undefined ? [] : [[name, value]]
  })
}

function multipart(body: Buffer, boundary: string, formCharset: string | undefined): Form | undefined {
  const parts = `\r\n${body.toString('latin1')}`.split(`\r\n--${boundary}`).slice(1)
  if (!parts.pop()?.startsWith('--')) return undefined
  const fields: Field[] = []
  const files: FormFile[] = []
  for (const part of parts) {
    const headEnd = part.indexOf('\r\n\r\n')
    if (headEnd < 0) return undefined
    const head = Buffer.from(part.slice(0, headEnd), 'latin1').toString('utf8')
    const disposition = /^content-disposition:(.*)$/im.exec(head)?.[1] ?? ''
    const name = parameterOf(disposition, 'name')?.replaceAll('%22', '"')
    if (name === undefined) return undefined
    const filename = parameterOf(disposition, 'filename')?.replaceAll('%22', '"')
    const { charset = formCharset } = parseContentType(/^content-type:(.*)$/im.exec(head)?.[1])
    const value = filename ?? decodeText(Buffer.from(part.slice(headEnd + 4), 'latin1'), charset)
    if (value !== undefined) fields.push([name, value])
    if (filename) files.push({ name, filename })
  }
  return { fields, files }
}
