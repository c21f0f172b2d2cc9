import type { RelatedRule } from '../../contract/contract.js'
import { rulesBehind, tablesBehind } from '../../contract/inputs.js'
import { memoized } from '../../model/collections.js'
import type { Reason } from '../../model/reason.js'
import type { LedgerEntry, RowPair } from '../ledger.js'
import type { Scope } from '../scope.js'
import type { Tables } from '../tables.js'
import type { WriteContext } from '../write-context.js'

/** What some rules rested on when they held, and what they left in the ledger. */
interface Outcome {
  readonly inputs: readonly unknown[]
  readonly marks: readonly Pick<LedgerEntry, 'claims' | 'reserved'>[]
  readonly named: readonly (readonly RowPair[])[]
}

interface Finding {
  readonly inputs: readonly unknown[]
  readonly reasons: readonly Reason[]
}

export type OlderRowsTest = (
  context: WriteContext,
  rule: RelatedRule,
  named: Scope['named'],
) => readonly Reason[]

/**
 * A proof judges one write hundreds of times, and each fault alters a row or two. A rule that held is not applied again
 * while all that it reads is the same: the moves of its tables, the claims on them, and the rows of the rules that it
 * refers to. One cache serves one lone write on one database, with no surface. No live write is judged with one.
 */
export class RuleCache {
  readonly #outcomes = new Map<RelatedRule | undefined, Outcome>()
  readonly #findings = memoized((_test: OlderRowsTest) => new Map<RelatedRule, Finding>())

  /** `rules` share no count with any others. `apply` applies them, and says whether they held. */
  applyOnce(context: WriteContext, rules: readonly RelatedRule[], apply: () => boolean): void {
    const entries = rules.flatMap(({ table }) => context.tables.entriesOf(table))
    const inputs: unknown[] = [...rules]
    for (const rule of rules)
      for (const input of readBy(rule, context.tables, context.named)) inputs.push(input)
    for (const { claims, reserved } of entries) inputs.push(claims.length, ...claims, ...reserved)
    const known = this.#outcomes.get(rules[0])
    if (known && areSame(known.inputs, inputs)) return restore(context, rules, entries, known)
    if (!apply() || known || !isSettled(context)) return
    this.#outcomes.set(rules[0], {
      inputs,
      marks: entries.map(({ claims, reserved }) => ({ claims: [...claims], reserved: new Set(reserved) })),
      named: rules.map(({ name }) => context.named.get(name)?.rows ?? []),
    })
  }

  /** What `test` finds of the older rows that the rule selects, given the `named` ones. */
  testOnce(
    context: WriteContext,
    rule: RelatedRule,
    named: Scope['named'],
    test: OlderRowsTest,
  ): readonly Reason[] {
    const inputs = readBy(rule, context.tables, named)
    const known = this.#findings(test).get(rule)
    if (known && areSame(known.inputs, inputs)) return known.reasons
    const reasons = test(context, rule, named)
    if (!known && isSettled(context)) this.#findings(test).set(rule, { inputs, reasons })
    return reasons
  }
}

/** The moves of the rule's tables, and the rows of the rules that it refers to. */
function readBy(rule: RelatedRule, tables: Tables, named: Scope['named']): unknown[] {
  const inputs: unknown[] = []
  for (const table of tablesBehind(rule))
    for (const { change } of tables.entriesOf(table)) inputs.push(change)
  for (const name of rulesBehind(rule)) {
    const rows = named.get(name)?.rows
    inputs.push(rows?.length)
    for (const { before, after } of rows ?? []) inputs.push(before, after)
  }
  return inputs
}

function areSame(a: readonly unknown[], b: readonly unknown[]): boolean {
  return a.length === b.length && a.every((one, at) => one === b[at])
}

/** Only what was found for a write that holds so far, with every read answered, is worth keeping. */
function isSettled({ effectsHeld, tables }: WriteContext): boolean {
  return effectsHeld && tables.unanswered.size === 0
}

function restore(
  context: WriteContext,
  rules: readonly RelatedRule[],
  entries: readonly LedgerEntry[],
  { marks, named }: Outcome,
): void {
  marks.forEach(({ claims, reserved }, at) => {
    const entry = entries[at] as LedgerEntry
    entry.claims.push(...claims.slice(entry.claims.length))
    for (const column of reserved) entry.reserved.add(column)
  })
  rules.forEach((rule, at) =>
    context.named.set(rule.name, { store: context.storeOf(rule), rows: named[at] ?? [] }),
  )
}
