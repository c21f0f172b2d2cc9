import { isIntended } from '../../judge/values/compare.js'
import { mergedDocument } from '../../judge/values/documents.js'
import { cell, isJson } from '../../model/value.js'
import type { Explanation, Question } from './explanation.js'
import { type Sample, storedIn } from './indexed-save.js'

/** The ways in which an older document may have taken in a sent one: key by key, and at every depth. */
export function merges({ evidence, column, samples }: Question): Explanation[] {
  if (!samples.every(({ row }) => row.before)) return []
  const sent = evidence.params.filter(
    (source) => !source.transformed && samples.every((sample) => isJson(source.at(sample)[0])),
  )
  return sent.flatMap((source) =>
    [false, true].flatMap((deep): Explanation[] => {
      const holds = (sample: Sample): boolean => {
        const merged = mergedDocument(
          cell(sample.row.before, column.name),
          source.at(sample)[0] ?? null,
          deep,
        )
        return merged !== undefined && isIntended(storedIn(sample, column.name), merged, 'json')
      }
      const spelled = { merge: source.spelled, ...(deep && { deep }) }
      return samples.every(holds) ? [{ spelled, kind: 'copy', holds }] : []
    }),
  )
}
