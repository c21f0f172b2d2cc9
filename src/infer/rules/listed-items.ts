import { containsText } from '../../judge/values/text-tests.js'
import { cell, type Value } from '../../model/value.js'
import type { Question } from './explanation.js'
import { type IndexedSave, isDistinctive, plain, storedIn } from './indexed-save.js'
import { paramNames } from './param-sources.js'

/**
 * Whether each text goes through a sent list, as a confirmation does through an order's lines. A test of some of its
 * parts would pass one that leaves a line out. `whole` names the params that such a test finds as they were sent.
 */
export function goesThroughList(
  { evidence, column, samples, items }: Question,
  whole: readonly unknown[],
): boolean {
  const { schema, saves } = evidence
  const sent = paramNames(saves)
    .filter((name) => !whole.includes(name))
    .map((name) => (save: IndexedSave) => save.items(name))
  // A line may give its article by name.
  const names = [...schema.tables.values()]
    .filter(({ name }) => saves.some((save) => save.added(name).length > 1))
    .flatMap((table) =>
      table.columns.flatMap(({ name: reference }) => {
        const parent = schema.targetOf(table, reference)
        return (parent?.columns ?? []).map(
          ({ name }) =>
            (save: IndexedSave): (Value | undefined)[] =>
              save
                .added(table.name)
                .map((row) => cell(save.find(parent!, cell(row, reference)), name))
                .filter(isDistinctive),
        )
      }),
    )
  return (
    !items?.length &&
    [...sent, ...names].some((itemsIn) => {
      const lists = samples.map(({ save }) => [...new Set(itemsIn(save).map(plain))])
      const holds = (list: readonly string[], at: number): boolean =>
        list.length > 0 &&
        list.every((item) => containsText(plain(storedIn(samples[at]!, column.name)), item))
      return lists.filter(({ length }) => length > 1).length > 1 && lists.every(holds)
    })
  )
}
