/** Lists shorter than this are not worth an index, or a joint read. */
export const LONG_LIST = 8

/** Keeps what was worked out about a list, under any key, for as long as the list itself lives. */
export class Remembered<Key, Result extends object> {
  readonly #results = new WeakMap<readonly unknown[], Map<Key, Result>>()

  of(list: readonly unknown[], key: Key, make: () => Result): Result {
    const results = this.#results.get(list) ?? new Map<Key, Result>()
    const result = results.get(key) ?? make()
    this.#results.set(list, results.set(key, result))
    return result
  }
}
