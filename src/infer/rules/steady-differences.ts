// Two values may vary from one recording to the next while their difference does not. That difference then looks like
// a constant of the app: a stock that always fell by 1, or a stay that always had 2 nights.
import { movedBy } from '../../judge/ledger.js'
import { formatDecimal } from '../../model/decimal.js'
import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, plain } from './indexed-save.js'

const DAY_MS = 86_400_000

/** A sent number that always moved by as much as another row's step must go on doing so. */
export function withSteadyDifferences(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const [[record], [rule, ...others]] = [evidence.named, rules]
  if (!record?.single || !rule || !isJsonObject(rule.keys.columns)) return [...rules]
  const rows = record.rows.flat()
  const steps = others
    .flatMap((other) => Object.values(allTerms(other)))
    .flatMap((term) => (isJsonObject(term) && !term.times ? [Math.abs(Number(term.step))] : []))
  const columns = Object.entries(rule.keys.columns).map(([name, term]) => {
    if (record.change === 'added') askIfSpan(evidence, name, term)
    const moves = rows.map((row) => movedBy(row, name)).map((move) => Number(move && formatDecimal(move)))
    const [step = 0] = moves
    const isSteady =
      isJsonObject(term) &&
      'param' in term &&
      !term.if_sent &&
      !evidence.schema.targetOf(record.table, name) &&
      distinctCount(rows.map(({ after }) => cell(after, name))) > 1 &&
      moves.every((move) => move === step) &&
      steps.includes(Math.abs(step))
    return [name, isSteady ? { agree: [term, { step }] } : term]
  })
  return [{ ...rule, keys: { ...rule.keys, columns: Object.fromEntries(columns) } }, ...others]
}

/** No rule can count the days between two dates, so such a constant is a question. */
function askIfSpan({ params, saves, named, misses }: KindEvidence, column: string, term: unknown): void {
  if (typeof term !== 'string' || !/night|day|duration|length/i.test(column)) return
  const dates = params
    .filter(({ transformed }) => !transformed)
    .map((source) => saves.map((save) => plain(source.at({ save, row: {} })[0])))
    .filter((texts) => texts.every((text) => /^\d{4}-\d\d-\d\d$/.test(text)))
  // The last day may count too.
  const isSpan = (from: readonly string[], to: readonly string[]): boolean =>
    from !== to &&
    from.every((day, at) =>
      [0, 1].includes(Number(term) - (Date.parse(to[at] ?? '') - Date.parse(day)) / DAY_MS),
    )
  if (dates.some((from) => dates.some((to) => isSpan(from, to))))
    misses.add(
      `${named[0]?.table.name}.${column} was always ${term}, and so were the days between two sent dates. Record a save of another length`,
    )
}
