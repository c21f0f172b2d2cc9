import { toPlain } from '../../model/json.js'
import { cell } from '../../model/value.js'
import { isChoice } from '../scaffold/sent-values.js'
import { type Explanation, type Question, valuesIn } from './explanation.js'
import { distinctCount, plain, type Sample, storedIn } from './indexed-save.js'
import { stemOf } from './names.js'

/**
 * A sent word that is stored as a code, as `high` is as 3. Any three words would fit some map, so the column must have
 * the field's name, and the codes must recur: in older rows, or in the recordings.
 */
export function explainCode(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const codes = valuesIn(question)
  const older = (evidence.saves[0]?.before(table.name) ?? []).map((row) => cell(row, column.name))
  const areKnown =
    distinctCount(older) < older.length &&
    codes.every((code) => older.some((old) => plain(old) === plain(code)))
  const isCode =
    distinctCount(codes) > 1 &&
    codes.every((code) => code !== undefined && isChoice(code)) &&
    (areKnown || distinctCount(codes) < new Set(samples.map(({ save }) => save)).size)
  const source = evidence.params.find(
    (one) =>
      !one.transformed && !evidence.isSegment(one) && stemOf(one.name).join() === stemOf(column.name).join(),
  )
  if (!isCode || !source) return undefined
  const wordAt = (sample: Sample): string => plain(source.at(sample)[0])
  const map = new Map(samples.map((sample) => [wordAt(sample), storedIn(sample, column.name) ?? null]))
  const holds = (sample: Sample): boolean =>
    plain(map.get(wordAt(sample))) === plain(storedIn(sample, column.name))
  const areWords = [...map.keys()].every((word) => /^\p{L}[\p{L} _-]{0,23}$/u.test(word))
  if (!areWords || map.size !== distinctCount(codes) || !samples.every(holds)) return undefined
  const spelled = {
    ...source.spelled,
    map: Object.fromEntries([...map].map(([word, code]) => [word, toPlain(code)])),
  }
  const at = (sample: Sample) => [map.get(wordAt(sample)) ?? null]
  return { spelled, kind: 'sent', holds, source: { ...source, spelled, at, transformed: true } }
}
