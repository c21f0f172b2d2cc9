import type { Interval } from '../../../judge/values/time.js'
import type { Found } from './find-record.js'
import type { ListRead } from './list-read.js'
import { asShown } from './shown-fields.js'
import { recordEffect, type SurfaceEffect, type Terms } from './surface-effects.js'

export interface RecordRule extends SurfaceEffect {
  readonly found: Found
}

/** An effect for each record of each part. One that links to another comes after it, since it reads its new id. */
export function recordRules(
  records: readonly (readonly Found[])[],
  surfaceOf: (list: ListRead) => string,
  windows: readonly Interval[],
): RecordRule[] {
  const nameOf = (found: Found, at: number): string => {
    const isShared = records.flat().some((other) => other !== found && other.list === found.list)
    return isShared ? `${surfaceOf(found.list)}_entry_${at + 1}` : surfaceOf(found.list)
  }
  const rules: RecordRule[] = []
  const begun = new Set<number>()
  const add = (at: number): void => {
    if (begun.has(at)) return
    begun.add(at)
    for (const found of records[at] ?? []) {
      const misses: string[] = []
      const links = (found.part.resource?.links ?? []).flatMap(({ field, to }): Terms => {
        add(to)
        const target = rules.find((rule) => rule.found === records[to]?.[0])
        if (target)
          return [
            [
              field,
              {
                template: [
                  `${target.found.list.resourceType}/`,
                  { same_as: `${String(target.keys.name)}.id` },
                ],
              },
            ],
          ]
        misses.push(
          `the link in ${field} of entry ${at + 1} is not checked: entry ${to + 1} is not read, or links back`,
        )
        return []
      })
      const effect = recordEffect(asShown(found, records.flat()), {
        name: nameOf(found, at),
        surface: surfaceOf(found.list),
        links,
        windows,
      })
      rules.push({ ...effect, found, misses: [...effect.misses, ...misses] })
    }
  }
  for (const at of records.keys()) add(at)
  return rules
}
