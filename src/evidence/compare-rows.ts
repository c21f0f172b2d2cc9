// A judgment holds no value. To show expected beside stored, a stop is put to the judge once more, alone, and the
// judge's own tests are run on each row that it claimed or left over. The verdict is never taken from here.
import { resolve } from 'node:path'
import type { Rule } from '../contract/contract.js'
import type { Selector } from '../contract/expression.js'
import { rulesOf, selectorsOf } from '../contract/inputs.js'
import { fits, select } from '../judge/fits.js'
import { hasValues, valuesOf } from '../judge/values-of.js'
import { surfaceCollateral } from '../judge/frame/surface-frame.js'
import { unexplainedColumns } from '../judge/frame/unexplained.js'
import { attempt, Indeterminate } from '../judge/indeterminate.js'
import { judgeInContext, type Write } from '../judge/judge.js'
import { type LedgerEntry, type RowPair, unmoved } from '../judge/ledger.js'
import { quotasOf } from '../judge/quotas.js'
import type { Scope } from '../judge/scope.js'
import type { Store } from '../judge/store.js'
import type { WriteContext } from '../judge/write-context.js'
import type { Judgment, Move, RowMove, Verdict } from '../model/judgment.js'
import { type ChangeKind, type Observation, type RowChange, readId } from '../model/observation.js'
import type { ReasonCode } from '../model/reason.js'
import { cell, pick } from '../model/value.js'
import { rowsFor } from '../monitor/judge-with-reads.js'
import { expressionWords } from '../render/expression-words.js'
import type { RowReader } from '../sources/source.js'
import type { ColumnTest, Finding, MissingRow, MovedRow, RulePlace } from './write-evidence.js'

/** Each row of a list is tested against each item to find the nearest, so long lists are not. */
const MAX_PAIRS = 20_000
const MAX_EXPECTED = 10
const SHORTFALLS: readonly ReasonCode[] = ['related-missing', 'value-differs']
const DOUBTS: readonly ReasonCode[] = [
  'cannot-evaluate',
  'rule-not-applied',
  'lookup-failed',
  'pin-differs',
  'unreadable',
  'actor-unknown',
]

export interface Comparison {
  readonly rows: readonly MovedRow[]
  readonly missing: readonly MissingRow[]
}

export async function compareRows(
  write: Write,
  start: Observation,
  reader: RowReader | undefined,
): Promise<Comparison> {
  const alone = { ...write, periods: undefined, doubts: [] }
  const reads = { ...start.reads }
  for (;;) {
    const result = judgeInContext([alone], { ...start, reads })
    const comparison =
      'contexts' in result && new Comparer(result.contexts[0]!, result.judgments[0]!).compare()
    const wanted = 'contexts' in result ? [...result.contexts[0]!.tables.unanswered.values()] : result.reads
    if (comparison && wanted.length === 0) return comparison
    for (const read of wanted) reads[readId(read)] = await rowsFor(read, reader)
  }
}

class Comparer {
  readonly #context: WriteContext
  /** The rules that did not hold. */
  readonly #failed: readonly Rule[]
  /** The rules that the judge could not decide, so that their rows are no evidence either way. */
  readonly #untested: readonly Rule[]
  readonly #held: readonly Rule[]
  readonly #strays: readonly Move[]
  readonly #scopes = new Map<Rule, readonly Scope[]>()

  constructor(context: WriteContext, { causes, effects, frame }: Judgment) {
    const { contract } = (this.#context = context)
    const withVerdict = (verdict: Verdict): Rule[] =>
      contract.effects.filter((_, at) => effects[at]?.verdict === verdict)
    const withCause = (codes: readonly ReasonCode[]): Rule[] =>
      contract.related.filter(({ name }) =>
        causes.some(({ about, code }) => about === name && codes.includes(code)),
      )
    const follows = ({ name }: Rule): boolean =>
      causes.some((one) => one.about === name && one.code === 'rule-not-applied')
    const undecided = withVerdict('INDETERMINATE')
    this.#strays = frame.moves
    this.#held = [...withVerdict('CONFIRMED'), ...(context.effectsHeld ? contract.related : [])]
    this.#failed = [...withVerdict('REFUTED').filter((rule) => !follows(rule)), ...withCause(SHORTFALLS)]
    this.#untested = [...undecided, ...(undecided.length > 0 ? contract.related : withCause(DOUBTS))]
  }

  compare(): Comparison {
    const { tables, contract, span } = this.#context
    const records = Object.keys(contract.surfaces).flatMap(
      (name) => orUnknown(() => this.#context.surface(name).moved(span)) ?? [],
    )
    const strays = surfaceCollateral(this.#context, new Set()).collateral.map(({ move }) => move())
    const strayFields = ({ change, claims }: LedgerEntry): readonly string[] | undefined =>
      strays.find(
        (move): move is RowMove => move.row && isMoveOf(move, change) && move.target === claims.length > 0,
      )?.columns
    const rows = [
      ...(contract.database ? tables.entries : []).map((entry) => ({
        ...entry.change,
        finding: this.#finding(entry, unexplainedColumns(this.#context, entry)),
      })),
      ...records.map((entry) => ({
        ...entry.change,
        isSurface: true as const,
        finding: this.#finding(entry, strayFields(entry)),
      })),
    ]
    const shown = new Set(
      rows.flatMap(({ finding }) => (finding.status === 'expected' ? [] : finding.rule?.name)),
    )
    const missing = this.#failed
      .filter(({ name }) => !shown.has(name))
      .flatMap((rule) => this.#missing(rule, rows))
    return { rows, missing }
  }

  #finding({ change, claims }: LedgerEntry, unexplained: readonly string[] | undefined): Finding {
    const rules = rulesOf(this.#context.contract)
    const claimant = rules.find(({ name }) =>
      claims.some((claim) => claim.by !== 'excuse' && claim.name === name),
    )
    if (!claimant && !unexplained) return { status: 'allowed', tests: [], unexplained: [] }
    const isOpen = !claimant && !this.#strays.some((move) => isMoveOf(move, change))
    const untested = isOpen && this.#untested.find((one) => placeOf(one) === change.table)
    if (untested)
      return {
        status: 'untested',
        rule: this.#placeOf(untested),
        tests: this.#nearestTests(untested, change),
        unexplained: [],
      }
    const rule = claimant ?? this.#failed.find((one) => placeOf(one) === change.table && mayMove(one, change))
    const found = rule && placeOf(rule) === change.table ? this.#nearestTests(rule, change) : []
    // A rule that held may also claim rows that its tests are not for, such as those that a list replaces.
    const isSettled = rule && this.#held.includes(rule) && !this.#failed.includes(rule)
    const tests = isSettled && found.some(({ holds }) => holds === false) ? [] : found
    const isWrong = unexplained !== undefined || tests.some(({ holds }) => holds === false)
    return {
      status: claimant ? (isWrong ? 'wrong' : 'expected') : 'stray',
      rule: rule && this.#placeOf(rule),
      tests,
      unexplained: (unexplained ?? []).filter((name) =>
        (claimant ?? !rule) ? !tests.some(({ column }) => column === name) : false,
      ),
    }
  }

  #missing(rule: Rule, rows: readonly MovedRow[]): MissingRow[] {
    const change = changeOf(rule)
    const store = this.#storeOf(rule)
    if (!store || change === undefined) return []
    const taken = rows.filter(({ finding }) => finding?.rule?.name === rule.name)
    const scopes = this.#scopesOf(rule)
    const [selector = {}] = selectorsOf(rule)
    const isUnmet = (scope: Scope): boolean =>
      taken.length * scopes.length > MAX_PAIRS ||
      !taken.some((row) => this.#tests(rule, store, scope, row).every(({ holds }) => holds !== false))
    const scope = scopes.find(isUnmet) ?? scopes[0]!
    const [row] = change === 'added' ? [] : (orUnknown(() => select(store, 'before', selector, scope)) ?? [])
    const stored = row && { key: pick(row, store.table?.key ?? []), row }
    const tests = this.#tests(rule, store, scope, row && unmoved(row))
    return [{ table: store.name, change, rule: this.#placeOf(rule), tests, stored }]
  }

  /** Where a rule counts the items of a list, a row is shown beside the item that it fits best. */
  #nearestTests(rule: Rule, change: RowChange): ColumnTest[] {
    const store = this.#storeOf(rule)
    const scopes = this.#scopesOf(rule)
    if (!store || scopes.length * this.#context.tables.entriesOf(change.table).length > MAX_PAIRS) return []
    const misses = (tests: readonly ColumnTest[]): number =>
      tests.filter(({ holds }) => holds === false).length
    return scopes
      .map((scope) => this.#tests(rule, store, scope, change))
      .reduce((best, tests) => (misses(tests) < misses(best) ? tests : best))
  }

  #tests(rule: Rule, store: Store, scope: Scope, row: RowPair | undefined): ColumnTest[] {
    const [selector = {}, ...rest] = selectorsOf(rule)
    // An old row is found by what it held before the write, which may then change it.
    const found = row?.before && 'kind' in rule && rule.kind !== 'record_written' ? unmoved(row.before) : row
    const run = (terms: Selector, pair: RowPair | undefined): ColumnTest[] =>
      Object.entries(terms).map(([column, expression]) => ({
        column,
        expected: hasValues(expression)
          ? orUnknown(() => valuesOf(expression, scope, pair).slice(0, MAX_EXPECTED))
          : undefined,
        source: expressionWords(expression),
        holds: pair && orUnknown(() => fits(store, { [column]: expression }, pair, scope)),
        line: this.#lineOf(rule, column),
      }))
    const options = rest.map((terms) => run(terms, row))
    const set = options.find((tests) => tests.every(({ holds }) => holds !== false)) ?? options[0] ?? []
    const selecting = run(selector, found).filter(
      ({ column, holds }) => holds === false || !set.some((test) => test.column === column),
    )
    return [...selecting, ...set.filter(({ column }) => !selecting.some((test) => test.column === column))]
  }

  #scopesOf(rule: Rule): readonly Scope[] {
    const known = this.#scopes.get(rule)
    if (known) return known
    const scope = { ...this.#context.scope, self: rule.name }
    const shared = 'count' in rule && rule.count.kind === 'with' ? rule.count.rule : rule.name
    const holder = rulesOf(this.#context.contract).find(({ name }) => name === shared)
    const quotas = holder && 'count' in holder ? orUnknown(() => quotasOf(holder.count, scope, () => 1)) : []
    const scopes = quotas?.length ? quotas.map((quota) => quota.scope) : [scope]
    this.#scopes.set(rule, scopes)
    return scopes
  }

  #storeOf(rule: Rule): Store | undefined {
    return orUnknown(() => this.#context.place(placeOf(rule)))
  }

  #placeOf({ name }: Rule): RulePlace {
    const { file, ruleLines } = this.#context.contract
    return { name, file: resolve(file), line: cell(ruleLines, name) }
  }

  #lineOf(rule: Rule, column: string): number | undefined {
    const { mentions, ruleLines } = this.#context.contract
    const start = cell(ruleLines, rule.name) ?? Infinity
    const end = Math.min(...Object.values(ruleLines).filter((line) => line > start))
    return mentions.findLast(
      (one) => one.table === placeOf(rule) && one.column === column && one.line >= start && one.line < end,
    )?.line
  }
}

function isMoveOf({ table, change }: Move, row: RowChange): boolean {
  return table === row.table && change === row.change
}

function placeOf(rule: Rule): string {
  const place = 'place' in rule ? rule.place : rule
  return 'table' in place ? place.table : (place.surface ?? '')
}

function changeOf(rule: Rule): ChangeKind | undefined {
  if (!('kind' in rule)) return rule.change === 'none' ? undefined : rule.change
  if (rule.kind === 'record_deleted') return 'removed'
  return rule.kind === 'record_updated' || rule.kind === 'field_equals' ? 'changed' : 'added'
}

function mayMove(rule: Rule, { change }: RowChange): boolean {
  const isUpsert =
    'kind' in rule && (rule.kind === 'field_equals' || (rule.kind === 'record_written' && !rule.newOnly))
  return changeOf(rule) === change || (isUpsert && change !== 'removed')
}

function orUnknown<T>(work: () => T): T | undefined {
  const result = attempt(work)
  return result instanceof Indeterminate ? undefined : result
}
