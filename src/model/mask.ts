/** What a key, a token or a hash looks like. */
export interface Format {
  readonly alphabet: 'uuid' | 'hex' | 'token' | 'bytes'
  /** In characters, or in bytes. */
  readonly length: number
}

/** What stands for a credential in a recording: `<secret>` and `<session:COOKIE>` in traffic, `<secret:…>` in cells. */
const MASK = /<secret(?::[\w:$=,-]+)?>|<session:[^>]*>|%3C(?:secret|session)(?:%3A[\w.-]+)*%3E/
const WITH_FORMAT = /^<secret:[\da-f]+:(uuid|hex|token):(\d+)(?::([\w:$=,-]+))?>$/
const SENT = /<secret:[\da-fA-]+:(?:sent|ref)>/g
/** A shorter value may be a password that a person chose, whose length is a hint. */
const MIN_LENGTH = 20
/** A key may say what it is for, as in `pk_live_…`. That is no secret where a long random part follows. */
const LABEL =
  /^(?:[a-z]{2,8}[_-]){1,3}(?=[\w-]{16})(?=[\da-f]{16}|(?=.*\d).*[a-z][A-Z].*[a-z][A-Z]|.*\d[a-zA-Z]+\d)/
/** A hash starts with its method and cost, as in `$2b$12$…`. Only known methods count, so that no password does. */
const METHOD = String.raw`(?:\$(?:2[abxy]|wp|[56])|\$?(?:argon2(?:id?|d)?|[bs]crypt|pbkdf2)(?:[_:-]sha\d{1,3})?\$?)`
const COST = String.raw`(?:\d{1,7}|(?:(?:[mtprv]|ln|rounds)=\d{1,7},?)+)`
const HASH_LABEL = new RegExp(
  String.raw`(?<=^(?:\{\w+\})?)${METHOD}{1,2}(?:[$:]?${COST}(?=[$:])){0,3}(?:\$|(?<=\$))(?=[\w$./+=-]{22})`,
)
const TOKENS = [/[\w-]{16,}/g, /[a-z\d]{16,}/gi, /[\w+/-]{16,}={0,2}/g]

/** Equal credentials get equal digests, so that a recording still shows whether a cell changed. */
export function cellMask(digest: string, format: Format | undefined, text = ''): string {
  if (!format || format.length < MIN_LENGTH) return `<secret:${digest}>`
  const label = format.alphabet === 'token' ? (hashLabel(text) ?? LABEL.exec(text)?.[0]) : undefined
  return `<secret:${digest}:${format.alphabet}:${format.length}${label ? `:${label}` : ''}>`
}

export function hashLabel(text: string): string | undefined {
  return HASH_LABEL.exec(text)?.[0]
}

/** For a credential that a request sent and its save stored. The traffic and the cells have the same mask. */
export function sentMask(digest: string): string {
  return `<secret:${digest}:sent>`
}

/** For a key by which a request names an older row. It is followed like a sent one, and may also find that row. */
export function referenceMask(digest: string): string {
  return `<secret:${digest}:ref>`
}

export function isReferenceMask(text: string): boolean {
  return /^<secret:[\da-f]+:ref>$/.test(text)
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

/** What a masked key or hash started with, such as `pk_live_` or `$2b$12$`. */
export function maskedLabel(text: string): string | undefined {
  return WITH_FORMAT.exec(text)?.[3]
}

/** The masks in a text, and the parts of it that are long enough to be a token. */
export function tokensIn(text: string): string[] {
  return [...new Set([new RegExp(MASK, 'g'), ...TOKENS].flatMap((pattern) => text.match(pattern) ?? []))]
}

/** The format of the value that a cell held, if the text is one mask and the value had a format. */
export function maskedFormat(text: string): Format | undefined {
  const [, alphabet, length] = WITH_FORMAT.exec(text) ?? []
  return alphabet ? { alphabet: alphabet as Format['alphabet'], length: Number(length) } : undefined
}
