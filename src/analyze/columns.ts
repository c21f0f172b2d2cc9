const PAGE_BITS = 14
const PAGE = 1 << PAGE_BITS

/** One number for each request, 0 until set. It grows by pages, so nothing is ever copied. */
export class NumberColumn {
  readonly #pages: (Float64Array | Uint32Array)[] = []
  readonly #Page: new (
    length: number,
  ) => Float64Array | Uint32Array

  constructor(Page: Float64ArrayConstructor | Uint32ArrayConstructor) {
    this.#Page = Page
  }

  get(index: number): number {
    return this.#pages[index >>> PAGE_BITS]?.[index & (PAGE - 1)] ?? 0
  }

  set(index: number, value: number): void {
    const page = (this.#pages[index >>> PAGE_BITS] ??= new this.#Page(PAGE))
    page[index & (PAGE - 1)] = value
  }
}

/** Numbers values from 0, in order of first sight. */
export class Interned<Value> {
  readonly #numbers = new Map<Value, number>()
  readonly values: Value[] = []

  find(value: Value): number | undefined {
    return this.#numbers.get(value)
  }

  number(value: Value): number {
    const known = this.#numbers.get(value)
    if (known !== undefined) return known
    this.#numbers.set(value, this.values.length)
    return this.values.push(value) - 1
  }

  at(number: number): Value {
    return this.values[number] as Value
  }
}
