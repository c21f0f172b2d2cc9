import { cell, isList } from '../../model/value.js'
import type { IndexedSave } from './indexed-save.js'
import { paramNames } from './param-sources.js'
import type { ValueOrigin } from './value-origin.js'

/**
 * The number of items of each sent list that became rows. Of lists that run side by side, the first stands for all.
 * Any other list is left out: a rule that counted it would account for items that nothing reads.
 */
export function listLengths(saves: readonly IndexedSave[]): ValueOrigin[] {
  const lists = paramNames(saves).filter((name) => saves.some((save) => isList(cell(save.params, name))))
  const seen = new Set<string>()
  return lists.flatMap((name): ValueOrigin[] => {
    const lengths = saves.map((save) => save.items(name).length)
    const isStored = saves.every((save) => save.items(name).every((item) => save.holds(item)))
    if (!isStored || !lengths.some(Boolean) || seen.has(lengths.join())) return []
    seen.add(lengths.join())
    return [
      {
        spelled: { param: name, transform: 'count' },
        kind: 'length',
        name,
        at: ({ save }) => [{ num: String(lengths[save.index]) }],
      },
    ]
  })
}
