// An app may compose a text, such as a log's line, and store its size or its hash beside it or in another row.
import { HASHES } from '../../contract/expression.js'
import { transformed } from '../../judge/values/transform.js'
import { memoized } from '../../model/collections.js'
import type { KindEvidence } from './evidence.js'
import { agreeing, type Explanation, fitsAll, fromSource, type Question, valuesIn } from './explanation.js'
import { distinctCount, isBlank, plain, type Sample, storedIn } from './indexed-save.js'
import { findTemplate } from './template.js'
import type { ValueOrigin } from './value-origin.js'

const DIGESTS = [...HASHES, 'crc32', 'crc32_signed'] as const
const HASH_BY_LENGTH: Readonly<Record<number, 'md5' | 'sha1' | 'sha256'>> = {
  32: 'md5',
  40: 'sha1',
  64: 'sha256',
}
const MARKS = ['', '|', ':', ',', '-', '_', ' ', '\n']
/** These keep the search to about 16,000 hashes of short texts. */
const [MOST_CELLS, MOST_JOINED, LONGEST_CELL] = [8, 4, 500]
const SIZES = ['byte_length', 'length'] as const

/** The texts that each save makes of its sent values, and stores whole in a table that gains one row. */
export const composedTexts = memoized((evidence: KindEvidence): readonly ValueOrigin[] => {
  const { saves, schema } = evidence
  const sent = evidence.params.filter((source) => !source.transformed && !evidence.isRouteWord(source))
  return [...schema.tables.values()]
    .filter(({ name }) => saves.length > 1 && saves.every((save) => save.added(name).length === 1))
    .flatMap(({ name, columns }) => {
      const samples = saves.map((save) => ({ save, row: { after: save.added(name)[0] } }))
      return columns.flatMap((column): ValueOrigin[] => {
        const parts = ['text', 'bytes'].includes(column.type) && findTemplate(column, samples, sent)
        if (!parts || parts.length < 2) return []
        const at = ({ save }: Sample): string[] => [plain(storedIn(samples[save.index]!, column.name))]
        return [{ spelled: { template: parts }, kind: 'same_as', name: column.name, at }]
      })
    })
})

/** The hash of other cells of the same row, or the size of a composed text. */
export function explainDigest(question: Question): Explanation | undefined {
  const { evidence, table, column } = question
  const values = valuesIn(question)
  if (distinctCount(values) < 2 || !values.every((value) => /^-?[\da-f]{2,}$/.test(plain(value))))
    return undefined
  const own = table.columns
    .filter(
      ({ name, type }) => name !== column.name && !name.includes('.') && ['text', 'bytes'].includes(type),
    )
    .map(
      ({ name }): ValueOrigin => ({
        spelled: { same_as: `self.${name}` },
        kind: 'same_as',
        name,
        at: (sample) => [plain(storedIn(sample, name))],
      }),
    )
  const [first, ...rivals] = [
    ...joinedCells(question),
    ...own.flatMap((source) => DIGESTS.map((name) => after(source, name))),
    ...composedTexts(evidence).flatMap((source) => SIZES.map((name) => after(source, name))),
  ]
    .filter((source) => fitsAll(source, question))
    .map((source) => fromSource(source, column, 'copy'))
  return first && { ...agreeing(first, rivals), source: undefined }
}

/** A fingerprint is the hash of a few cells with a mark between them, in an order that only a search finds. */
function joinedCells({ table, column, samples: [sample] }: Question): ValueOrigin[] {
  const stored = sample && plain(storedIn(sample, column.name))
  const hash = HASH_BY_LENGTH[stored?.length ?? 0]
  if (!sample || !hash) return []
  const textOf = (one: Sample, names: readonly string[], mark: string): string =>
    names.map((name) => plain(storedIn(one, name))).join(mark)
  const names = table.columns
    .map(({ name }) => name)
    .filter((name) => name !== column.name && !name.includes('.') && !isBlank(storedIn(sample, name)))
    .filter((name) => plain(storedIn(sample, name)).length <= LONGEST_CELL)
    .slice(0, MOST_CELLS)
  let orders = names.map((name) => [name])
  for (let size = 2; size <= MOST_JOINED; size++) {
    orders = orders.flatMap((order) =>
      names.flatMap((name) => (order.includes(name) ? [] : [[...order, name]])),
    )
    for (const mark of MARKS) {
      const order = orders.find((one) => transformed(textOf(sample, one, mark), { name: hash }) === stored)
      if (!order) continue
      const parts = order.flatMap((name, at) => [
        ...(at > 0 && mark ? [mark] : []),
        { same_as: `self.${name}` },
      ])
      const at = (one: Sample): string[] => [textOf(one, order, mark)]
      return [after({ spelled: { template: parts }, kind: 'same_as', name: column.name, at }, hash)]
    }
  }
  return []
}

export function after(
  source: ValueOrigin,
  name: (typeof DIGESTS | typeof SIZES)[number] | 'lower',
): ValueOrigin {
  return {
    ...source,
    spelled: { ...source.spelled, transform: name },
    at: (sample) => source.at(sample).map((value) => transformed(value, { name })),
  }
}
