// SQLite gives a new row the id of one that was just deleted, unless the table has AUTOINCREMENT. A deletion and an
// insert then look like one edit.
import type { Contract, Rule } from '../contract/contract.js'
import { rulesOf, rulesOn } from '../contract/inputs.js'
import { memoized } from '../model/collections.js'
import type { Period, RowChange } from '../model/observation.js'
import { because } from '../model/reason.js'
import type { LedgerEntry } from './ledger.js'
import type { Write } from './write.js'
import type { WriteContext } from './write-context.js'

/** The unexplained edits that may be such a pair, in a table from which the write is to remove rows and add others. */
export function possiblePairs({ contract, tables }: WriteContext): RowChange[] {
  const isUnexplained = ({ change, claims }: LedgerEntry): boolean =>
    change.change === 'changed' &&
    !change.uncompared &&
    change.columns.some((column) => !claims.some(({ columns }) => columns.includes(column)))
  return replacedTables(contract)
    .filter((table) => tables.schemaOf(table)?.reusesIds)
    .flatMap((table) => tables.entriesOf(table).filter(isUnexplained))
    .map(({ change }) => change)
}

export function withPairs(period: Period, edits: ReadonlySet<RowChange>): Period {
  return {
    ...period,
    changes: period.changes.flatMap((change) => (edits.has(change) ? asPair(change) : change)),
  }
}

/** For a list, either way is right. A record that was only overwritten would leave its children to the new one. */
export function doubtingPairs(write: Write, edits: readonly RowChange[]): Write {
  const isList = (table: string): boolean =>
    rulesOn(write.contract, table).some((rule) => 'replaces' in rule && rule.replaces)
  const table = edits.find((edit) => !isList(edit.table))?.table
  if (table === undefined) return write
  const text = `a row of ${table} was either overwritten, or removed and its id given to the new one. AUTOINCREMENT would tell the two apart`
  return { ...write, doubts: [...(write.doubts ?? []), because('cannot-evaluate', text, table)] }
}

const replacedTables = memoized((contract: Contract): string[] => {
  const moves = rulesOf(contract).flatMap((rule) => {
    const place = 'link' in rule ? rule : rule.place
    return 'table' in place ? movesOf(rule).map((move) => ({ table: place.table, move })) : []
  })
  const tablesWith = (wanted: string): string[] =>
    moves.flatMap(({ table, move }) => (move === wanted ? table : []))
  return [...new Set(tablesWith('removed'))].filter((table) => tablesWith('added').includes(table))
})

function movesOf(rule: Rule): string[] {
  if ('link' in rule) return [rule.change]
  if (rule.kind === 'record_written') return rule.replaces ? ['removed', 'added'] : ['added']
  return rule.kind === 'record_deleted' ? ['removed'] : []
}

function asPair({ table, key, before = {}, after = {} }: RowChange): RowChange[] {
  return [
    { table, key, change: 'removed', columns: Object.keys(before), before },
    { table, key, change: 'added', columns: Object.keys(after), after },
  ]
}
