import type { Row } from '../../model/value.js'
import { allowsAll, freeColumns } from '../../judge/left-out.js'
import type { Fault, FaultClass, FaultTarget, FaultContext } from './fault.js'
import { altered, bystanders, movedRows, movesOf, rekeyed } from './moves.js'

/** The write lands as it should, and something else moves too. */
export function collateralFaults(context: FaultContext): Fault<FaultClass>[] {
  const { contract } = context.write
  const faults = placesToHarm(context).flatMap((place) => harmsTo(context, place))
  if (!contract.database && !context.completeRead) {
    // No read covers that table, so the judge sees just what it saw of the clean write.
    const detail = 'a stray row lands in a table that no read covers'
    faults.push({ fault: 'collateral_unaudited', detail, moves: context.moves })
  }
  return faults
}

/** The judge treats all tables that the contract does not name alike, so that one stands for them. */
function placesToHarm({ places, write: { contract } }: FaultContext): FaultTarget[] {
  const guarded = places.filter(({ table }) => !table || !allowsAll(contract, table.name, 'added'))
  const isNamed = ({ table }: FaultTarget): boolean =>
    !table || contract.mentions.some((mention) => mention.table === table.name)
  const others = guarded.filter((place) => !isNamed(place))
  const other = others.find((place) => place.rows().length > 0) ?? others[0]
  return [...guarded.filter(isNamed), ...(other ? [other] : [])]
}

function harmsTo(context: FaultContext, place: FaultTarget): Fault<FaultClass>[] {
  const { contract } = context.write
  const [real] = bystanders(context, place)
  const model = real ?? movedRows(context, place)[0] ?? blankRow(place)
  const stranger = rekeyed(context, place, altered(place, model, Object.keys(model)))
  const row = real ?? stranger
  const invented = real ? undefined : { place, row }
  const ignored = place.table ? freeColumns(contract, place.name, 'changed') : contract.frame.ignoreFields
  const computed = place.table?.columns.filter((column) => column.default.kind === 'computed') ?? []
  const fixed = [...place.key, ...ignored, ...computed.map(({ name }) => name)]
  const free = Object.keys(row).filter((column) => !fixed.includes(column))
  const edited = altered(place, row, free.length > 0 ? free : place.key)
  const also = (before: Row | undefined, after: Row | undefined) => [
    ...context.moves,
    ...movesOf(place, before, after),
  ]
  const noun = place.table ? 'row' : 'record'
  const another = `another ${noun} of ${place.label}`
  return [
    {
      fault: 'collateral_unaudited',
      detail: `a stray ${noun} lands in ${place.label}`,
      moves: also(undefined, stranger),
    },
    { fault: 'changed', detail: `${another} is edited`, moves: also(row, edited), invented },
    { fault: 'deleted', detail: `${another} is removed`, moves: also(row, undefined), invented },
  ]
}

function blankRow({ table, key }: FaultTarget): Row {
  const columns = table?.columns.map(({ name }) => name) ?? [...key, 'value']
  return Object.fromEntries(columns.map((column) => [column, null]))
}
