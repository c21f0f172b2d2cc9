import type { Contract, Effect, RelatedRule } from '../../contract/contract.js'
import { actorColumnsOf, type WrittenExcuse } from './proposal-format.js'

/** Those of one kind of write. One that could not be loaded is undefined. */
export type Contracts = readonly (Contract | undefined)[]

export const NAMED =
  'the contract names it already, and no excuse overrides that. Correct the effect or rule that names it'

/** The judge lets no excuse cover a column that the contract names in that row. */
export function namedColumns(contracts: Contracts, excuse: WrittenExcuse): string[] {
  const named = contracts.map((contract) => (contract ? namedInEveryRow(contract, excuse) : []))
  return inAll(named).filter((column) => excuse.columns.includes(column))
}

export function neverApplies(contracts: Contracts, excuse: WrittenExcuse): boolean {
  const named = namedColumns(contracts, excuse)
  return excuse.columns.every((column) => named.includes(column))
}

/** Which rows a rule links depends on the data, so an excuse may be of no use on some or on all of its own. */
export function namedColumnWarnings(contracts: Contracts, excuse: WrittenExcuse): string[] {
  const named = namedColumns(contracts, excuse)
  if (named.length > 0) return [`The contract names ${named.join(', ')}, which no excuse can cover.`]
  const rules = contracts.flatMap((contract) => (contract ? rulesOn(contract, excuse) : []))
  const warnings = rules.flatMap(({ name, columns }) => {
    const shared = excuse.columns.filter((column) => Object.hasOwn(columns, column))
    return shared.length > 0
      ? `The rule ${name} names ${shared.join(', ')}, which no excuse can cover in the rows that it links.`
      : []
  })
  return [...new Set(warnings)]
}

function namedInEveryRow(contract: Contract, excuse: WrittenExcuse): string[] {
  if (excuse.relation === 'actor_row') {
    const actorColumns = actorColumnsOf(excuse)
    const linksEveryRow = ({ link }: RelatedRule): boolean =>
      Object.entries(link).every(([column, { is }]) => is === 'actor' && actorColumns.includes(column))
    return rulesOn(contract, excuse)
      .filter(linksEveryRow)
      .flatMap(({ columns }) => Object.keys(columns))
  }
  if (excuse.rule !== undefined) {
    return contract.related
      .filter(({ name }) => name === excuse.rule)
      .flatMap(({ change, link, columns }) =>
        Object.keys(change === 'added' ? { ...link, ...columns } : columns),
      )
  }
  const effects = contract.effects.filter(
    ({ kind, place }) => kind !== 'record_deleted' && 'table' in place && place.table === excuse.table,
  )
  return inAll(effects.map(columnsOf))
}

function rulesOn({ related }: Contract, excuse: WrittenExcuse): RelatedRule[] {
  return related.filter(({ table, change }) => table === excuse.table && change === excuse.change)
}

export function columnsOf(effect: Effect): string[] {
  if (effect.kind === 'record_written') return Object.keys({ ...effect.match, ...effect.columns })
  if (effect.kind === 'record_updated') return Object.keys(effect.columns)
  return effect.kind === 'field_equals' ? [effect.field] : []
}

function inAll(lists: readonly (readonly string[])[]): string[] {
  return [...new Set(lists.flat())].filter((name) => lists.every((list) => list.includes(name))).sort()
}
