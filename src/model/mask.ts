/** What a key, a token or a hash looks like. */
export interface Format {
  readonly alphabet: 'uuid' | 'hex' | 'token' | 'bytes'
  /** In characters, or in bytes. */
  readonly length: number
}

/** What stands for a credential in a recording: `<secret>` and `<session:COOKIE>` in traffic, `<secret:…>` in cells. */
const MASK = /<secret(?::[\w:]+)?>|<session:[^>]*>|%3C(?:secret|session)(?:%3A[\w.-]+)*%3E/
const WITH_FORMAT = /^<secret:[\da-f]+:(uuid|hex|token):(\d+)>$/
const SENT = /<secret:[\da-f]+:sent>/g
/** A shorter value may be a password that a person chose, whose length is a hint. */
const MIN_LENGTH = 20

/** Equal credentials get equal digests, so that a recording still shows whether a cell changed. */
export function cellMask(digest: string, format: Format | undefined): string {
  return `<secret:${digest}${format && format.length >= MIN_LENGTH ? `:${format.alphabet}:${format.length}` : ''}>`
}

/** For a credential that a request sent and its save stored. The traffic and the cells have the same mask. */
export function sentMask(digest: string): string {
  return `<secret:${digest}:sent>`
}

/** Whether the text has masks, all of which are such ones, so that it can be followed like any sent value. */
export function holdsSentMasks(text: string): boolean {
  return holdsMask(text) && !holdsMask(text.replace(SENT, ''))
}

/** Whether the text is one mask and nothing else. */
export function isMask(text: string): boolean {
  return MASK.exec(text)?.[0] === text
}

export function holdsMask(text: string): boolean {
  return MASK.test(text)
}

/** The text before, between and after its masks. */
export function unmaskedParts(text: string): string[] {
  return text.split(MASK)
}

/** The format of the value that a cell held, if the text is one mask and the value had a format. */
export function maskedFormat(text: string): Format | undefined {
  const [, alphabet, length] = WITH_FORMAT.exec(text) ?? []
  return alphabet ? { alphabet: alphabet as Format['alphabet'], length: Number(length) } : undefined
}
