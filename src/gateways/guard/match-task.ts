import { readParams } from '../../contract/inputs.js'
import type { CheckedRoute } from '../../contract/route.js'
import { type BoundRequest, spelled } from '../../contract/route-params.js'
import { parseDecimal, sameDecimal } from '../../model/decimal.js'
import { cell, isList, isNumber, itemsOf, type Row, textOf, type Value } from '../../model/value.js'
import type { Refusal } from './refusal.js'
import { entryName, type Pin, referenceName, type Task, type TaskEntry } from './task.js'

/** A request that has an approved check, and its params. */
export interface Asked {
  readonly route: CheckedRoute
  readonly binding: BoundRequest
  /** Its body is JSON, in which `"false"` is not `false`. */
  readonly isTyped: boolean
}

/** What the task's entries have been used for so far. */
export interface Progress {
  timesSent(entry: number): number
  recordsOf(entry: number): readonly Row[]
}

/** The position of the entry that this write would meet, or why there is none. A reason names no pinned value. */
export function matchTask(task: Task, asked: Asked, progress: Progress): number | Refusal {
  const kind = asked.route.name
  const chosen = chosenParams(asked)
  const ofKind = task.entries
    .map((entry, at) => ({ entry, at, isOpen: progress.timesSent(at) < entry.max }))
    .filter(({ entry }) => entry.kind === kind)
  // Most entries differ in their first value, and their other faults matter only if none fits.
  const fitting = ofKind.filter(
    ({ entry }) =>
      Object.entries(entry.pins).every(([name, pin]) => !whyWrong(task, name, pin, asked, progress)) &&
      extraParams(entry, chosen).length === 0,
  )
  const candidates = (fitting.length > 0 ? fitting : ofKind).map((one) => ({
    ...one,
    faults: [
      ...Object.entries(one.entry.pins).flatMap(
        ([name, pin]) => whyWrong(task, name, pin, asked, progress) ?? [],
      ),
      ...extraParams(one.entry, chosen),
    ],
  }))
  // An entry that must happen, and then the narrowest, is used first, so that a wide one stays for another write.
  const [best] = candidates.toSorted(
    (a, b) =>
      Number(b.isOpen) - Number(a.isOpen) ||
      a.faults.length - b.faults.length ||
      b.entry.min - a.entry.min ||
      a.entry.free.length - b.entry.free.length,
  )
  if (!best) return { code: 'not-in-task', reason: `the task has no write of the kind "${kind}"` }
  const entry = entryName(task, best.at)
  if (best.faults.length > 0)
    return {
      code: 'differs-from-task',
      reason: `it differs from the task's ${entry}: ${best.faults.join('; ')}`,
    }
  return best.isOpen
    ? best.at
    : { code: 'used-up', reason: `the task's ${entry} is done, and allows no more` }
}

function whyWrong(task: Task, name: string, pin: Pin, asked: Asked, progress: Progress): string | undefined {
  const awaited = pin.items.find((item) => 'entry' in item && progress.recordsOf(item.entry).length === 0)
  if (awaited && 'entry' in awaited)
    return `${name} must name the record of ${entryName(task, awaited.entry)}, which has not landed`
  const lacking = pin.items.find(
    (item) => 'entry' in item && cell(progress.recordsOf(item.entry)[0], referenceName(item)) === undefined,
  )
  if (lacking && 'entry' in lacking)
    return `${entryName(task, lacking.entry)} left no single ${referenceName(lacking)}, which the task gives for ${name}`
  if (cell(asked.binding.params, name) === undefined) return `${name} is missing`
  return holds(pin, name, asked, progress) ? undefined : `${name} is not the task's value`
}

function extraParams({ pins, free }: TaskEntry, chosen: readonly string[]): string[] {
  return chosen.flatMap((name) =>
    Object.hasOwn(pins, name) || free.includes(name) ? [] : `the task does not let it send ${name}`,
  )
}

/** The params whose values the agent has chosen. The check itself bounds those that no rule reads. */
function chosenParams({ route, binding }: Asked): string[] {
  return readParams(route.contract).filter((name) => {
    if (binding.unsent.includes(name)) return false
    if (route.contract.effects.some(({ requires }) => Object.hasOwn(requires, name))) return false
    const source = cell(route.params, name)
    if (source?.from === 'literal') return false
    return source?.default === undefined || spelled(source.default) !== spelled(cell(binding.params, name))
  })
}

function holds(pin: Pin, name: string, { binding, isTyped }: Asked, progress: Progress): boolean {
  const param = cell(binding.params, name)!
  const sent = itemsOf(param)
  // A form sends a list of one as a lone value.
  if (sent.length !== pin.items.length || (isList(param) ? !pin.isList : pin.isList && isTyped)) return false
  return pin.items.every((item, at) => {
    if ('value' in item) return isSame(item.value, sent[at]!, isTyped)
    return progress
      .recordsOf(item.entry)
      .some((row) => isSame(cell(row, referenceName(item)) ?? null, sent[at]!, false))
  })
}

/** `7` may travel as `"7"`, and `12.5` as `12.50`. `"007"` is another text. */
function isSame(wanted: Value, sent: Value, isTyped: boolean): boolean {
  if (wanted === null || sent === null) return wanted === sent
  if (isTyped && (typeof wanted === 'boolean' || typeof sent === 'boolean')) return wanted === sent
  if (isNumber(wanted) && isNumber(sent)) return sameDecimal(parseDecimal(wanted.num), parseDecimal(sent.num))
  const [text, isPadded] = [textOf(sent), isNumber(wanted) && /^-?(0|[1-9]\d*)\.\d+$/.test(textOf(sent))]
  return textOf(wanted) === text || (isPadded && isSame(wanted, { num: text }, isTyped))
}
