import type { RelatedRule } from '../../contract/contract.js'
import { rulesBehind, tablesBehind } from '../../contract/inputs.js'
import type { LedgerEntry, RowPair } from '../ledger.js'
import type { WriteContext } from '../write-context.js'

/** What some rules rested on when they held, and what they left in the ledger. */
interface Outcome {
  readonly inputs: readonly unknown[]
  readonly marks: readonly Pick<LedgerEntry, 'claims' | 'reserved'>[]
  readonly named: readonly (readonly RowPair[])[]
}

/**
 * A proof judges one write hundreds of times, and each fault alters a row or two. A rule that held is not applied again
 * while all that it reads is the same: the moves of its tables, the claims on them, and the rows of the rules that it
 * refers to. One cache serves one lone write on one database, with no surface. No live write is judged with one.
 */
export class RuleCache {
  readonly #outcomes = new Map<RelatedRule | undefined, Outcome>()

  /** `rules` share no count with any others. `apply` applies them, and says whether they held. */
  applyOnce(context: WriteContext, rules: readonly RelatedRule[], apply: () => boolean): void {
    const entries = rules.flatMap(({ table }) => context.tables.entriesOf(table))
    const inputs = inputsOf(context, rules)
    const known = this.#outcomes.get(rules[0])
    if (known?.inputs.length === inputs.length && inputs.every((input, at) => input === known.inputs[at]))
      return restore(context, rules, entries, known)
    if (!apply() || known || context.tables.unanswered.size > 0) return
    this.#outcomes.set(rules[0], {
      inputs,
      marks: entries.map(({ claims, reserved }) => ({ claims: [...claims], reserved: new Set(reserved) })),
      named: rules.map(({ name }) => context.named.get(name)?.rows ?? []),
    })
  }
}

function inputsOf({ tables, named }: WriteContext, rules: readonly RelatedRule[]): unknown[] {
  const inputs: unknown[] = []
  for (const rule of rules) {
    for (const table of tablesBehind(rule))
      for (const { change } of tables.entriesOf(table)) inputs.push(change)
    for (const { claims, reserved } of tables.entriesOf(rule.table))
      inputs.push(claims.length, ...claims, ...reserved)
    for (const name of rulesBehind(rule)) {
      const rows = named.get(name)?.rows
      inputs.push(rows?.length)
      for (const { before, after } of rows ?? []) inputs.push(before, after)
    }
  }
  return inputs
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
