// Where recordings fit several readings of a column, such as two ways to round, the check lists them under `agree`.
// A live write in which they part is undecided, and shows which of them the app follows.
import type { Contract, Rule } from '../../contract/contract.js'
import type { Expression } from '../../contract/expression.js'
import { rulesOf } from '../../contract/inputs.js'
import type { ShadowConclusion } from '../../gateways/shadow/conclusion.js'
import type { Write } from '../../judge/write.js'
import { mapValues } from '../../model/collections.js'
import { judgeWithReads } from '../../monitor/judge-with-reads.js'
import type { Episode, Readings } from './episode.js'
import { groupsOf } from './groups.js'

/** A column's readings, with those to keep, and the number of writes that bore out only these. */
export interface Settled extends Readings {
  readonly seen: number
}

/** For each column with several readings, those under which the undecided write would have been CONFIRMED. */
export async function readingsThatHeld(write: Write, conclusion: ShadowConclusion): Promise<Readings[]> {
  const { verdict, causes, overlapped, observation, snapshot } = conclusion
  const isParted =
    causes[0]?.code === 'pin-differs' &&
    causes.every(({ code }) => code === 'pin-differs' || code === 'rule-not-applied')
  if (verdict !== 'UNCERTAIN' || !isParted || overlapped || !observation) return []
  const found: Readings[] = []
  for (const site of sitesIn(write.contract)) {
    const held: number[] = []
    for (let place = 1; place <= site.of; place++) {
      const contract = keeping(write.contract, [{ ...site, held: [place] }])
      const { judgments } = await judgeWithReads([{ ...write, contract }], observation, snapshot)
      if (judgments[0]?.verdict === 'CONFIRMED') held.push(place)
    }
    if (held.length > 0 && held.length < site.of) found.push({ ...site, held })
  }
  return found
}

/** The readings that held in every write in which they parted, if there were at least `least` such writes. */
export function settledReadings(episodes: readonly Episode[], least: number): Settled[] {
  const all = episodes.flatMap(({ readings = [] }) => readings)
  return groupsOf(all, ({ rule, column }) => [rule, column]).flatMap((group) => {
    const [first] = group
    const held = first.held.filter((place) => group.every((one) => one.held.includes(place)))
    return held.length > 0 && group.length >= least ? [{ ...first, held, seen: group.length }] : []
  })
}

/** The contract with only the readings that held. */
export function keeping(contract: Contract, kept: readonly Readings[]): Contract {
  const narrowed = <R extends Rule>(rule: R): R => {
    if (!('columns' in rule)) return rule
    const columns = mapValues(rule.columns, (term, name): Expression => {
      const { held } = kept.find((one) => one.rule === rule.name && one.column === name) ?? {}
      if (!held || term.is !== 'agree') return term
      const parts = term.parts.filter((_, at) => held.includes(at + 1))
      const [only, other] = parts
      return only && !other ? { ...only, ...(term.optional && { optional: true }) } : { ...term, parts }
    })
    return { ...rule, columns }
  }
  return { ...contract, effects: contract.effects.map(narrowed), related: contract.related.map(narrowed) }
}

function sitesIn(contract: Contract): Omit<Readings, 'held'>[] {
  return rulesOf(contract)
    .filter((rule) => !('link' in rule && rule.change === 'none'))
    .flatMap((rule) =>
      Object.entries('columns' in rule ? rule.columns : {}).flatMap(([column, term]) =>
        term.is === 'agree' ? [{ rule: rule.name, column, of: term.parts.length }] : [],
      ),
    )
}
