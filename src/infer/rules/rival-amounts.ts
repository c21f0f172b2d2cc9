// A balance that always moved by 1 may move by a price that was always 1, and a stock by a line's quantity.
import { cell, isNumber } from '../../model/value.js'
import { stepBy } from './explain-motion.js'
import { agreeing, type Explanation, type Question, readingsOf } from './explanation.js'
import { plain, storedIn } from './indexed-save.js'
import type { Link } from './links.js'
import { alike, soundsLikeAmount, soundsLikeCounter } from './names.js'
import type { ValueOrigin } from './value-origin.js'

/** A step of one size, with each stored amount that gives it as well, and that is larger in other rows. */
export function withRivalAmounts(
  question: Question,
  step: Explanation,
  cells: readonly ValueOrigin[],
): Explanation {
  const { evidence, table, column, samples } = question
  const [first] = readingsOf(step.spelled)
  if (step.kind !== 'step' || step.isConditional || JSON.stringify(first).includes('"times"')) return step
  const isAmount = ({ name, place, space }: ValueOrigin): boolean =>
    place !== undefined &&
    !space &&
    !(place.table === table && name === column.name) &&
    !evidence.schema.refers(place.table, place.column) &&
    (soundsLikeAmount(name) || (alike(name, column.name) && !soundsLikeCounter(name))) &&
    evidence.schema.valuesOf(place.table, name).some((value) => isNumber(value) && Number(plain(value)) > 1)
  const rivals = cells.filter(isAmount).flatMap((source) => stepBy(column, source))
  return agreeing(
    step,
    rivals.filter(({ holds }) => samples.every(holds)),
  )
}

/** Where a sent list was always as long, a step for the write and a step for each item look the same. */
export function withRivalLengths({ evidence, column, samples }: Question, step: Explanation): Explanation {
  const isFixed =
    step.kind === 'step' && !step.isConditional && !JSON.stringify(step.spelled).includes('"count"')
  if (!isFixed) return step
  // `num_issues` counts the new issue, whatever lists came with it.
  const countsRecord =
    alike(evidence.named[0]?.table.name ?? '', column.name) || /version|revision/i.test(column.name)
  const rivals = evidence.lengths
    .filter(({ name }) => !countsRecord || alike(name, column.name))
    .flatMap((source) => stepBy(column, source))
  return agreeing(
    step,
    rivals.filter(({ holds }) => samples.every(holds)),
  )
}

/** Where a link leads through older rows, such as an order's lines: the cells of the one that leads to each row. */
export function cellsOnTheWay({ source, terms, through }: Link): ValueOrigin[] {
  const { named } = source
  const [own] = terms.keys()
  if (!named || named.single || named.change === 'added' || source.kind !== 'same_as' || !own) return []
  const { table } = named
  if (!through && table.key.length === 0) return []
  const where = {
    ...(through?.link ??
      Object.fromEntries(table.key.map((key) => [key, { same_as: `${named.name}.${key}` }]))),
    ...Object.fromEntries([[source.name, { same_as: `self.${own}` }]]),
  }
  return table.columns
    .filter(({ name }) => !name.includes('.'))
    .map((column) => ({
      spelled: { lookup: `${table.name}.${column.name}`, where },
      kind: 'lookup',
      name: column.name,
      place: { table, column },
      at: (sample) =>
        (named.rows[sample.save.index] ?? [])
          .filter(({ before }) => plain(cell(before, source.name)) === plain(storedIn(sample, own)))
          .map(({ before }) => cell(before, column.name) ?? null),
    }))
}
