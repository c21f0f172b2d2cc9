// A message is for people. It gives the state `on_hold` as "On hold", the former assignee by name, and a time in its own form.
import type { Transform } from '../../contract/expression.js'
import { readTime } from '../../judge/values/convert-time.js'
import { transformed } from '../../judge/values/transform.js'
import type { Question } from './explanation.js'
import { plain } from './indexed-save.js'
import { paramOf, paramSource, spellTransform } from './param-sources.js'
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
const NAMES = [
  ['month', 'January February March April May June July August September October November December'],
  ['weekday', 'Monday Tuesday Wednesday Thursday Friday Saturday Sunday'],
] as const
const FORMATS = `YYYYMMDDTHHmmssZ YYYYMMDDTHHmmss YYYY-MM-DDTHH:mm:ss YYYY-MM-DDTHH:mm:ssZ HH:mm
  YYYYMMDD YYYY-MM-DD DD.MM.YYYY DD/MM/YYYY MM/DD/YYYY YYYY`
const TIME_FORMS: readonly (readonly Transform[])[] = [
  ...FORMATS.split(/\s+/).map((format): Transform[] => [{ name: 'time', format }]),
  [{ name: 'date', part: 'day' }],
  ...NAMES.flatMap(([part, names]) =>
    [undefined, 3].map((length): Transform[] => {
      const entries = names.split(' ').map((name, at) => [at + 1, name.slice(0, length)] as const)
      return [
        { name: 'date', part },
        { name: 'map', values: Object.fromEntries(entries) },
      ]
    }),
  ),
]

/** The labels of those sources that are codes, the forms of sent times, and the cells of the rows that their old references named. */
export function wordedValues(
  { evidence, samples }: Question,
  sources: readonly ValueOrigin[],
): ValueOrigin[] {
  const codes = sources.filter(
    (source) => !source.transformed && samples.every((sample) => CODE.test(plain(source.at(sample)[0]))),
  )
  const times = sources.filter(
    (source) =>
      source.kind === 'param' &&
      !source.transformed &&
      samples.every((sample) => readTime(plain(source.at(sample)[0]), {})),
  )
  return [
    ...times.flatMap((time) =>
      TIME_FORMS.flatMap((form) => paramSource(evidence.saves, paramOf(time), form) ?? []),
    ),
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
