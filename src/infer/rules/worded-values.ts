// A message is for people. It gives the state `on_hold` as "On hold", and the former assignee by name.
import type { Transform } from '../../contract/expression.js'
import { transformed } from '../../judge/values/transform.js'
import type { Question } from './explanation.js'
import { plain } from './indexed-save.js'
import { spellTransform } from './param-sources.js'
import { lookups } from './row-sources.js'
import type { ValueOrigin } from './value-origin.js'

const CODE = /^[a-z]+(_[a-z]+)*$/i
const SPACED: Transform = { name: 'replace', from: '_', to: ' ' }
const LABELS: readonly (readonly Transform[])[] = [
  [SPACED, { name: 'lower' }, { name: 'capitalize' }],
  [SPACED, { name: 'lower' }, { name: 'capitalize_words' }],
  [SPACED, { name: 'lower' }],
  [SPACED, { name: 'upper' }],
]

/** The labels of those sources that are codes, and the cells of the rows that their old references named. */
export function wordedValues(
  { evidence, samples }: Question,
  sources: readonly ValueOrigin[],
): ValueOrigin[] {
  const codes = sources.filter(
    (source) => !source.transformed && samples.every((sample) => CODE.test(plain(source.at(sample)[0]))),
  )
  return [
    ...sources
      .filter(({ kind }) => kind === 'before')
      .flatMap((old) => lookups(evidence.schema, samples, old, 1)),
    ...codes.flatMap((code) =>
      LABELS.map(
        (steps): ValueOrigin => ({
          ...code,
          spelled: { ...code.spelled, transform: steps.map(spellTransform) },
          transformed: true,
          at: (sample) => code.at(sample).map((value) => steps.reduce(transformed, value)),
        }),
      ),
    ),
  ]
}
