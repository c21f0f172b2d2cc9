import { mapValues } from '../model/collections.js'
import { isCredential } from '../model/secret-names.js'
import type { Table } from '../model/schema.js'
import {
  cell,
  isBytes,
  isJson,
  isList,
  isNumber,
  type Params,
  type Row,
  sameValue,
  textOf,
  type Value,
} from '../model/value.js'
import { rowMasker } from '../masking/row-masker.js'
import { Redactor } from '../masking/redact-text.js'
import { SECRET, type Secrets } from '../masking/secrets.js'
import type { ColumnTest, MissingRow, MovedRow } from './write-evidence.js'

/** Takes the credentials out of a write's values, as a recording does, and cuts those that are too long. */
export class EvidenceMask {
  readonly #mask: (table: string, row: Row) => Row
  readonly #redactor: Redactor
  readonly #maxChars: number

  constructor(tables: readonly Table[], rows: readonly MovedRow[], secrets: Secrets, maxChars: number) {
    this.#mask = rowMasker(tables, {}, rows, secrets)
    this.#maxChars = maxChars
    this.#redactor = new Redactor({
      hide: () => SECRET,
      known: (text) => secrets.markOf(text),
      replaceIn: (text) => secrets.replaceIn(text),
    })
  }

  text(text: string): string {
    return this.#redactor.text(text)
  }

  params(params: Params): Params {
    return mapValues(params, (param, name) =>
      isList(param) ? param.map((item) => this.#sent(name, item)) : this.#sent(name, param),
    )
  }

  moved({ key, before, after, finding, ...move }: MovedRow): MovedRow {
    const [old, now] = [before, after].map((row) => row && this.#row(move.table, row))
    const isExact = (column: string): boolean =>
      sameValue(cell(before, column), cell(old, column)) && sameValue(cell(after, column), cell(now, column))
    const inexact = Object.keys({ ...before, ...after }).filter((column) => !isExact(column))
    return {
      key: this.#key(move.table, key, now ?? old),
      ...move,
      ...(old && { before: old }),
      ...(now && { after: now }),
      ...(inexact.length > 0 && { inexact }),
      ...(finding && {
        finding: { ...finding, tests: this.#tests(move.table, finding.tests, after ?? before) },
      }),
    }
  }

  missing({ stored, tests, ...rest }: MissingRow): MissingRow {
    const row = stored && this.#row(rest.table, stored.row)
    return {
      ...rest,
      tests: this.#tests(rest.table, tests, stored?.row),
      stored: stored && row && { key: this.#key(rest.table, stored.key, row), row },
    }
  }

  #key(table: string, key: Row, masked: Row | undefined): Row {
    return mapValues(
      key,
      (value, column) => cell(masked, column) ?? this.#row(table, { [column]: value })[column]!,
    )
  }

  /** An expected value is as secret as the cell that should hold it. */
  #tests(table: string, tests: readonly ColumnTest[], row: Row | undefined): ColumnTest[] {
    const about =
      row ?? Object.fromEntries(tests.map(({ column, expected }) => [column, expected?.[0] ?? null]))
    return tests.map((test) => ({
      ...test,
      expected: test.expected?.map(
        (value) => this.#row(table, { ...about, [test.column]: value })[test.column]!,
      ),
    }))
  }

  #row(table: string, row: Row): Row {
    return mapValues(this.#mask(table, row), (value) => cut(value, this.#maxChars))
  }

  #sent(name: string, value: Value): Value {
    if (value !== null && isCredential(name, textOf(value))) return SECRET
    if (isJson(value)) return cut({ json: this.#redactor.json(value.json) }, this.#maxChars)
    return cut(typeof value === 'string' ? this.#redactor.field([name], value) : value, this.#maxChars)
  }
}

/** A value that is too long becomes its first characters, as text. */
export function cut(value: Value, maxChars: number): Value {
  if (value === null || typeof value === 'boolean' || isNumber(value)) return value
  const text = isBytes(value) ? `0x${value.hex}` : textOf(value)
  return text.length > maxChars ? `${text.slice(0, maxChars - 1)}…` : value
}
