// An app must itself keep the full-text index of an external table in step. To do so it writes each word that a row
// gains, and a mark for each that it loses, so both stand in the leaves that the write moved.
import type { RowChange } from '../../model/observation.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, textOf, type Value } from '../../model/value.js'
import { termsIn } from '../values/index-terms.js'
import type { WriteContext } from '../write-context.js'
import { covers } from '../write.js'

const LEAF_TABLES = ['data', 'segdir', 'segments']

const folded = (text: string): string => text.toLowerCase().normalize('NFD').replace(/\p{M}/gu, '')

export function wordsIn(value: Value | undefined): string[] {
  return folded(textOf(value ?? '')).match(/[\p{L}\p{N}]+/gu) ?? []
}

/** Tells whether the moved leaves hold a word: whole, inside a longer term, as its stem, or by its first trigram. */
export function indexedIn(
  index: string,
  changesOf: (table: string) => readonly RowChange[],
): (word: string) => boolean {
  const leaves = LEAF_TABLES.flatMap((suffix) => changesOf(`${index}_${suffix}`))
  const terms = new Set(leaves.flatMap(({ before, after }) => [before, after].flatMap(termsIn)).map(folded))
  const all = [...terms].join('\n')
  const hasStem = (word: string): boolean =>
    /^[a-z]+$/.test(word) &&
    [...word].some((_, at) => at > 1 && ['', 'e', 'i'].some((end) => terms.has(word.slice(0, at) + end)))
  return (word) => terms.has(word) || terms.has(word.slice(0, 3)) || hasStem(word) || all.includes(word)
}

/** A tokenizer of the app's own may drop or respell a word, so a missing one is a doubt and no refutation. */
export function staleIndexes({ contract, tables, span, index: write }: WriteContext): Reason[] {
  const entriesOf = (table: string) => tables.entriesOf(table).filter(({ period }) => covers(span, period))
  return (contract.database?.fullText ?? []).flatMap(({ index, table, columns }) => {
    const isIndexed = indexedIn(index, (name) => entriesOf(name).map(({ change }) => change))
    // An index that keeps no documents may mark a whole row as gone, and none of its words.
    const marksLosses = tables.schemaOf(`${index}_docsize`)?.index?.follows !== undefined
    const rows = entriesOf(table).filter(({ claims }) => claims.some((claim) => claim.write === write))
    const isStale = (column: string, { before, after }: RowChange): boolean => {
      const [old, now] = [new Set(wordsIn(cell(before, column))), new Set(wordsIn(cell(after, column)))]
      const gained = [...now].filter((word) => !old.has(word))
      const lost = marksLosses ? [...old].filter((word) => !now.has(word)) : []
      return ![...gained, ...lost].every(isIndexed)
    }
    return columns
      .filter((column) => rows.some(({ change }) => isStale(column, change)))
      .map((column) =>
        because(
          'pin-differs',
          `the full-text index ${index} did not take in every word that ${table}.${column} gained or lost, so it may be stale. If the app leaves such words out, record such a save too`,
          index,
        ),
      )
  })
}
