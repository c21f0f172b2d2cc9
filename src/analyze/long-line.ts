export const LINE_LIMIT_MIB = 4
const STRING_BYTES = 16 * 1024
const QUOTE = 0x22
const BACKSLASH = 0x5c
const ESCAPE = /^(["\\/bfnrt]|u[0-9a-fA-F]{4})$/

/**
 * Gathers a line that is too long to hold, such as a command with a file in it. The tail of each long JSON
 * string is checked and dropped, so what remains parses exactly when the whole line would.
 */
export class LongLine {
  readonly #kept = Buffer.allocUnsafe(LINE_LIMIT_MIB * 1024 * 1024)
  #length = 0
  /** Bytes of the open string, or -1 outside one. */
  #inString = -1
  /** What has followed the backslash of an unfinished escape. */
  #escape: string | undefined
  #dropping = false

  add(bytes: Buffer): void {
    for (let at = 0; at < bytes.length && this.#length <= this.#kept.length; at++) {
      const byte = bytes[at] as number
      if (this.#keeps(byte)) this.#kept[this.#length++] = byte
    }
  }

  /** Undefined if it is too long even so. */
  text(): string | undefined {
    return this.#length > this.#kept.length ? undefined : this.#kept.toString('utf8', 0, this.#length)
  }

  #keeps(byte: number): boolean {
    if (this.#inString < 0) {
      if (byte === QUOTE) this.#inString = 0
      return true
    }
    this.#inString++
    if (this.#escape !== undefined) return this.#keepsEscaped(this.#escape + String.fromCharCode(byte))
    if (byte === QUOTE) this.#inString = -1
    // A control character stays, for the parser to refuse.
    this.#dropping = this.#inString > STRING_BYTES && byte >= 0x20
    if (byte === BACKSLASH) this.#escape = ''
    return !this.#dropping
  }

  #keepsEscaped(escape: string): boolean {
    const finished = !escape.startsWith('u') || escape.length === 5
    this.#escape = finished ? undefined : escape
    // A zero byte stands in for a bad escape that was dropped.
    if (finished && !ESCAPE.test(escape)) this.#kept[this.#length++] = 0
    return !this.#dropping
  }
}
