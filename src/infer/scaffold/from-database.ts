import type { Contract, Effect, RelatedRule } from '../../contract/contract.js'
import { within } from '../../contract/expression.js'
import { isJsonObject } from '../../model/json.js'
import type { KeyedRead } from '../../model/observation.js'
import { cell, itemsOf } from '../../model/value.js'
import { answerRead } from '../../recording/answer-read.js'
import type { RecordedDatabase } from '../../recording/recording.js'
import type { ProofRead } from '../../prove/proof.js'
import { withoutVariables } from './scaffold-yaml.js'
import { type DraftRule, gapText, type Save } from './draft.js'
import { type Demonstration, noWrite, targetOf } from './find-save.js'
import { formOf } from './form-boxes.js'
import { inferDatabase } from '../rules/infer-database.js'
import { withNestedLists } from './nested-lists.js'
import type { UnprovedCheck } from './proposal.js'
import { paramsAt, type WriteKind } from './write-kind.js'

export interface DatabaseEvidence {
  /** In the order of the demonstrations. */
  readonly databases: readonly RecordedDatabase[]
  /** For the check to read, with no password. */
  readonly url: string
  readonly baseline: ProofRead['baseline']
}

/** The check of a whole database, from what each save did to it. */
export function proposeFromDatabase(
  demonstrations: readonly Demonstration[],
  kind: WriteKind,
  { databases, url, baseline }: DatabaseEvidence,
): UnprovedCheck {
  const saves = demonstrations.map((demonstration, at): Save => {
    const { recording } = demonstration
    const database = databases[at] as RecordedDatabase
    const { changes, gaps, overflow } = database.period
    if (changes.length + gaps.length + overflow.length === 0)
      throw noWrite(recording, 'no row of the database moved')
    return {
      credentials: kind.credentials,
      params: paramsAt(kind.params, at),
      method: kind.path?.method,
      form: formOf(demonstration),
      unsent: kind.params.filter(({ unsentIn }) => unsentIn?.includes(at)).map(({ name }) => name),
      segments: Object.fromEntries(
        kind.params.flatMap(({ name, after }) => (after === undefined ? [] : [[name, after]])),
      ),
      constants: kind.constants.flatMap(({ value }) => itemsOf(value)),
      actor: recording.meta.actor,
      database,
    }
  })
  const draft = withNestedLists(inferDatabase(saves), kind, databases[0]?.period.tables ?? [])
  const gaps = databases.flatMap(({ period }) => period.gaps)
  const others = demonstrations.flatMap(({ recording, save, others: writes }) =>
    writes.map((write) => ({
      target: targetOf(write, recording),
      elsewhere: originOf(write.exchange.url) !== originOf(save?.exchange.url ?? ''),
    })),
  )
  const local = [...new Set(others.filter(({ elsewhere }) => !elsewhere).map(({ target }) => target))]
  const tables = new Set(databases.flatMap(({ period }) => period.tables.map(({ name }) => name)))
  return {
    ...draft,
    verifier: { kind: 'database', url: withoutVariables(url) },
    reads: [...tables].map((table) => readOf(table, draft.effects, draft.related, baseline)),
    uncovered: others.filter(({ elsewhere }) => elsewhere).map(({ target }) => target),
    readProblems: gaps.map(gapText),
    notes: local.map(
      (target) =>
        `the recording also sends ${target}: whatever that moved counts as the save's, and shadow has no route for it`,
    ),
    evidence: (contract) =>
      databases.map((database) => ({
        observation: { periods: [database.period], reads: {}, surfaces: [{}] },
        image: {
          answer: (read, changes) =>
            answerRead(
              asksIfFresh(contract, read) || testsPrecondition(contract, read)
                ? takenAsWhole(database, read.table)
                : database,
              read,
              changes,
            ),
          rowsOf: (table) => cell(database.before, table)?.rows ?? [],
        },
      })),
  }
}

/** Whether the read looks for an older row with a new token's value. A sample of the table answers that well enough for a proof. */
function asksIfFresh({ effects, related }: Contract, { table, where }: KeyedRead): boolean {
  const [column = '', other] = Object.keys(where)
  const isOn = (rule: Effect | RelatedRule): boolean =>
    'place' in rule ? 'table' in rule.place && rule.place.table === table : rule.table === table
  return (
    other === undefined &&
    [...effects, ...related].some(
      (rule) =>
        isOn(rule) &&
        'columns' in rule &&
        (column === '' ? Object.values(rule.columns) : [cell(rule.columns, column)]).some(
          (term) => term && within(term).some(({ is }) => is === 'fresh'),
        ),
    )
  )
}

/** Whether the read looks for rows that the check takes to be absent. The recorded save is its example of that. */
function testsPrecondition({ related }: Contract, { table, where }: KeyedRead): boolean {
  return related.some(
    (rule) =>
      rule.table === table &&
      rule.change === 'none' &&
      (rule.count.kind === 'each_row'
        ? rule.count.range
        : rule.count.kind === 'range'
          ? rule.count
          : undefined
      )?.min === 0 &&
      Object.keys(where).every((column) => Object.hasOwn(rule.link, column)),
  )
}

function takenAsWhole(database: RecordedDatabase, table: string): RecordedDatabase {
  const rows = cell(database.before, table)?.rows ?? []
  return { ...database, before: { [table]: { rows, whole: true } } }
}

function originOf(url: string): string {
  return URL.canParse(url) ? new URL(url).origin : ''
}

function readOf(
  table: string,
  effects: readonly DraftRule[],
  related: readonly DraftRule[],
  baseline: ProofRead['baseline'],
): ProofRead {
  const isOwn = ({ keys }: DraftRule): boolean => keys.table === table
  const fields = [...effects, ...related]
    .filter(isOwn)
    .flatMap(({ keys }) =>
      [keys.match, keys.link, keys.columns].flatMap((selector) => Object.entries(selector ?? {})),
    )
    .filter(([, term]) => !(isJsonObject(term) && 'open_question' in term))
  const role = effects.some(isOwn) ? 'record' : 'guard'
  return {
    surface: table,
    source: 'database',
    role,
    checked_fields: [...new Set(fields.map(([field]) => field))],
    baseline,
  }
}
