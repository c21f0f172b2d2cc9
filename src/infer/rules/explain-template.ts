// A text that is fixed words around the write's values, with each other template that fits the recordings as well.
import { transformed } from '../../judge/values/transform.js'
import { jsonOf } from '../../model/json.js'
import { cell, isList, type Param, textOf, type Value } from '../../model/value.js'
import { type Explanation, type Question, valuesIn } from './explanation.js'
import { onlyChildren } from './only-children.js'
import { ancestorColumns } from './row-sources.js'
import type { Spelled, ValueOrigin } from './value-origin.js'
import { holdsNearMonth, holdsPresent, TODAYS } from './today.js'
import { escapedInJson, findTemplate, withTwinFillers, withSteadyFiller } from './template.js'
import { distinctCount, plain, type Sample, storedIn } from './indexed-save.js'

export function templated(question: Question, sent: readonly ValueOrigin[]): Explanation | undefined {
  const { evidence, column, samples } = question
  if (!['text', 'char', 'json', 'bytes', 'interval', 'money', 'other'].includes(column.type)) return undefined
  const single = evidence.rows.filter(
    ({ named }) => named?.single || samples.every(({ partner }) => partner?.rule === named?.name),
  )
  const whole = sent.filter(
    ({ spelled }) =>
      !/"(date|split|duration|scale|flag|number)"|"symbol":"\p{L}{4}/u.test(
        JSON.stringify(spelled.transform ?? ''),
      ),
  )
  const sources = [
    ...whole,
    ...single,
    ...evidence.actors,
    ...ownKey(question),
    ...TODAYS,
    ...ownOldValue(question),
    ...single.map(escapedForJson),
    ...(column.type === 'text' && distinctCount(valuesIn(question)) > 1 ? onlyChildren(evidence) : []),
  ]
  const parts = findTemplate(column, samples, sources)
  if (!parts || parts.some((part) => typeof part === 'string' && /<secret|<session:/.test(part)))
    return undefined
  const when = samples[0]!.save.database.period
  if (
    parts.some(
      (text) =>
        typeof text === 'string' && [holdsPresent, holdsNearMonth].some((holds) => holds({ text, when })),
    )
  )
    return undefined
  const textAt = (sample: Sample): string =>
    parts
      .map((part) =>
        typeof part === 'string'
          ? part
          : textOf(sources.find(({ spelled }) => spelled === part)?.at(sample)[0] ?? ''),
      )
      .join('')
  // Fixed text may be a cell of the one parent or actor that was recorded, where other rows hold something else.
  const rivals = [...single, ...evidence.actors, ...ancestorColumns(evidence.schema, question, 1)].flatMap(
    (source) => {
      const { place } = source
      const filled = withSteadyFiller(parts, samples, source)
      const canVary =
        filled && place && distinctCount(evidence.schema.valuesOf(place.table, place.column.name)) > 1
      return canVary ? [filled] : []
    },
  )
  rivals.push(...withTwinFillers(parts, samples, sources))
  const sorted = parts.map((part) => sortedList(question, part))
  if (sorted.some((part, at) => part !== parts[at])) rivals.push(sorted)
  // Between tags, a sent text may have to be escaped, though no recorded one needed that.
  const isMarkup = parts.some((part) => typeof part === 'string' && /<\/[a-z]+>/.test(part))
  const isText = (part: Spelled): part is Exclude<Spelled, string> =>
    whole.some(
      (one) =>
        one.spelled === part && !one.transformed && samples.every((sample) => isPlainText(one.at(sample)[0])),
    )
  if (isMarkup && parts.some(isText))
    rivals.push(parts.map((part) => (isText(part) ? { ...part, transform: 'html' } : part)))
  const spell = (own: readonly Spelled[]): Spelled => ({ template: escapedInJson(own, question, sources) })
  return {
    spelled: rivals.length > 0 ? { agree: [parts, ...rivals].map(spell) } : spell(parts),
    kind: parts.some((part) => typeof part !== 'string' && 'param' in part) ? 'sent' : 'copy',
    holds: (sample) => plain(storedIn(sample, column.name)) === textAt(sample),
  }
}

function isPlainText(value: Value | undefined): boolean {
  return typeof value === 'string' && !/[&<>"']/.test(value)
}

/** A list that was always sent in order may be sorted by the app. Any other part is returned as it is. */
function sortedList({ evidence: { saves } }: Question, part: Spelled): Spelled {
  if (typeof part === 'string' || typeof part.param !== 'string' || part.transform) return part
  const lists = saves.map((save) => cell(save.params, String(part.param)))
  const isInOrder = (list: Param | undefined): boolean =>
    isList(list) && plain(transformed({ json: jsonOf(list) }, { name: 'sort' })) === jsonOf(list)
  return lists.every(isInOrder) ? { ...part, transform: 'sort' } : part
}

export function ownKey({ evidence, table, column }: Question): ValueOrigin[] {
  const keys = table.key.filter((key) => key !== column.name && evidence.schema.isOwnKey(table, key))
  return keys.map((key) => ({
    spelled: { same_as: `self.${key}` },
    kind: 'own_key',
    name: key,
    at: (sample) => [storedIn(sample, key) ?? null],
  }))
}

/** An app may mark a value where it stands, as `report` becomes `report.deleted`. */
function ownOldValue({ column: { name }, samples }: Question): ValueOrigin[] {
  if (name.includes('.') || !samples.every(({ row }) => row.before)) return []
  const at = ({ row }: Sample): Value[] => [cell(row.before, name) ?? null]
  return [{ spelled: { same_as: `self.${name}`, before: true }, kind: 'before', name, at }]
}

function escapedForJson(source: ValueOrigin): ValueOrigin {
  return {
    ...source,
    spelled: { ...source.spelled, transform: 'json_text' },
    transformed: true,
    at: (sample) => source.at(sample).map((value) => transformed(value, { name: 'json_text' })),
  }
}
