// From a kind's examples to the text of its check and its proof. It writes no file, and runs on a thread of its own.
import { parse } from 'yaml'
import type { Contract } from '../contract/contract.js'
import { driftOf, taughtSchemaOf } from '../contract/drift.js'
import { soundsLikeLatest } from '../infer/rules/names.js'
import { bestReading, type Reading } from '../infer/scaffold/best-reading.js'
import { type Demonstration, findSave } from '../infer/scaffold/find-save.js'
import { withOtherFields } from '../infer/scaffold/other-fields.js'
import { proveCheck } from '../infer/scaffold/prove-check.js'
import { recordedParams } from '../infer/scaffold/prove-recorded.js'
import { type ProposedCheck, ruleSections } from '../infer/scaffold/scaffold-check.js'
import { provedCheck } from '../infer/scaffold/scaffold-verifier.js'
import { withoutVariables, yamlLines } from '../infer/scaffold/scaffold-yaml.js'
import { CHECK_SCHEMA, parseCheckFile } from '../kinds/check-file.js'
import { contractOf } from '../kinds/compile.js'
import { parseSettings, type Settings } from '../kinds/settings.js'
import { mapValues } from '../model/collections.js'
import { isJsonObject } from '../model/json.js'
import { orNothing } from '../model/or-nothing.js'
import type { Table } from '../model/schema.js'
import { isJson, isList, isNumber, itemsOf, type Param, textOf, type Value } from '../model/value.js'
import type { Proof } from '../prove/proof.js'
import { loadRecording } from '../recording/load-recording.js'
import type { Recording } from '../recording/recording.js'
import { actorRowFindings } from './actors/actor-rows.js'
import { authorFindings } from './actors/author-columns.js'
import { onTables, withoutShared } from './adapt-example.js'
import type { Finding, Move } from './findings.js'
import { sentenceOf } from './name-kind.js'
import { type Commits, ownChanges } from './own-changes.js'
import { readAs, refutedBy } from './older-check.js'
import { savedFindings } from './saved-moves.js'
import { letsPass, passingMoves } from './shared-rules.js'
import type { Tests } from './traits.js'
import { untiedIn } from './untied.js'

const LONGEST_SAMPLE = 200

export interface InferenceJob {
  readonly settings: Pick<Settings, 'text' | 'file'>
  /** Of the check, for messages. */
  readonly file: string
  /** Oldest first. */
  readonly examples: readonly {
    readonly id: string
    readonly dir: string
    readonly actor: string | undefined
    readonly commits: Commits | undefined
  }[]
  readonly tests: Tests
  /** A check that a person has edited, to be proved in place of a new one. */
  readonly edited?: string
  /** The check in force, which the new one would replace. */
  readonly approved?: string | undefined
}

export interface Inferred {
  readonly text: string
  readonly proof: Proof
  /** The ids of the examples that count, in the order in which the proof numbers them. */
  readonly used: readonly string[]
  /** By param, what the latest of them sent. */
  readonly samples: Readonly<Record<string, string>>
  /** The ids of the examples that the approved check refutes. */
  readonly refuted?: readonly string[] | undefined
  /** What the kind shows about the rules that all kinds share. */
  readonly findings: readonly Finding[]
}

type Save = Demonstration & { readonly id: string }

export async function inferKind(job: InferenceJob): Promise<Inferred> {
  const settings = parseSettings(job.settings.text, job.settings.file)
  const inferred = await inferWithout([], job, settings)
  // A row may seem tied to the save while no rule can say how. Where bookkeeping covers it, that needs no question.
  const bookkeeping = passingMoves(settings).filter(({ isBackground }) => !isBackground)
  const untied = inferred.proof.misses
    .flatMap((miss) => untiedIn(miss)?.move ?? [])
    .filter((move) => letsPass(bookkeeping, move))
  return untied.length > 0 ? inferWithout(untied, job, settings) : inferred
}

async function inferWithout(
  untied: readonly Move[],
  job: InferenceJob,
  settings: Settings,
): Promise<Inferred> {
  const passing = passingMoves(settings)
  const loaded: (Recording & { id: string; commits: Commits | undefined })[] = []
  for (const { id, dir, actor, commits } of job.examples) {
    const recording = await loadRecording(dir)
    loaded.push({ ...recording, id, commits, meta: { ...recording.meta, actor } })
  }
  const { tables } = loaded.at(-1)!.database!.period
  // A rule cannot be tied to the actor unless every example has one.
  const named = loaded.filter(({ meta }) => meta.actor !== undefined)
  const [saves, current]: [Save[], Save[]] = [[], []]
  for (const recording of named.includes(loaded.at(-1)!) && named.length > 1 ? named : loaded) {
    const { period } = recording.database!
    const { request } = (await findSave(recording)).save!
    const changes = ownChanges(period, request, passing, recording.commits).filter(
      (change) => !letsPass(untied, change),
    )
    const own = withoutShared(recording.database!, changes.length > 0 ? changes : period.changes, passing)
    const database = onTables(own, tables)
    if (!database) continue
    saves.push({
      ...(await findSave({ ...recording, database: { ...database, isAmongWrites: true } })),
      id: recording.id,
    })
    const moved = own.period.tables.filter(({ name }) =>
      own.period.changes.some(({ table }) => table === name),
    )
    if (driftOf(taughtSchemaOf(moved), tables).length === 0) current.push(saves.at(-1)!)
  }
  const all = await inferFrom(saves, job, settings, tables)
  if (all.proof.misses.length === 0 || current.length === saves.length) return all
  // The app may fill a new column, which the examples from before the migration then contradict.
  const recent = await inferFrom(current, job, settings, tables)
  return recent.proof.misses.length < all.proof.misses.length ? recent : all
}

async function inferFrom(
  saves: readonly Save[],
  job: InferenceJob,
  settings: Settings,
  tables: readonly Table[],
): Promise<Inferred> {
  const load = (text: string) =>
    contractOf(settings, parseCheckFile(text, job.file), { allowOpenQuestions: true })
  const findings: Finding[] = []
  const reading = withOtherFields(await bestReading(saves, {}))
  const found = async (): Promise<Pick<Inferred, 'text' | 'proof'>> => {
    if (job.edited !== undefined) {
      const contract = load(job.edited)
      return { text: job.edited, proof: await proveCheck(contract, readAs(contract, reading), [], {}) }
    }
    const unrouted = (check: ProposedCheck) => load(checkFileText(check, { write: 'POST /' }, []))
    const { check, proof, route = '' } = await provedCheck(reading, unrouted, {})
    findings.push(...actorRowFindings(check.related.map(({ keys }) => keys)))
    const {
      name: _,
      contract: __,
      when,
      ...keys
    } = (parse(route) as { routes: Record<string, unknown>[] }).routes[0]!
    const tests = { ...(when as object | undefined), ...job.tests }
    const { write, ...rest } = keys
    const written = tables.filter(({ name }) =>
      [...check.effects, ...check.related].some(
        (rule) => rule.keys.table === name && rule.keys.change !== 'none',
      ),
    )
    const ownRoute = { write, ...(Object.keys(tests).length > 0 && { when: tests }), ...rest }
    return { text: checkFileText(check, ownRoute, written, sentTypes(reading)), proof }
  }
  const { text, proof } = await found()
  const contract = orNothing(() => load(text))
  const approved = orNothing(() => load(job.approved ?? ''))
  return {
    text,
    proof,
    refuted: approved && refutedBy(approved, reading).map((at) => saves[at]!.id),
    used: saves.map(({ id }) => id),
    samples: contract ? samplesOf(reading, contract) : {},
    findings: [
      ...findings,
      ...(contract ? savedFindings(contract) : []),
      ...(contract
        ? authorFindings(
            contract,
            saves.map(({ recording }) => recording),
          )
        : []),
    ],
  }
}

function samplesOf({ kind, names, demonstrations }: Reading, contract: Contract): Inferred['samples'] {
  const { params } = recordedParams(contract, kind, names, demonstrations.length - 1)
  const texts = (param: Param): string[] =>
    itemsOf(param).map((value) => (value === null ? 'null' : textOf(value)))
  return mapValues(params, (param) => texts(param).join(', ').slice(0, LONGEST_SAMPLE))
}

/** For an agent, which must give each param as the app takes it. */
function sentTypes({ kind, names }: Reading): Record<string, string> {
  const typeOf = (value: Value): string =>
    isNumber(value)
      ? /^-?\d+$/.test(value.num)
        ? 'integer'
        : 'number'
      : isJson(value)
        ? 'object'
        : typeof value === 'boolean'
          ? 'boolean'
          : 'string'
  const entries = [...kind.params, ...kind.fixed].flatMap(({ name, values }) => {
    const types = new Set(
      values
        .flatMap(itemsOf)
        .filter((value) => value !== null)
        .map(typeOf),
    )
    if (types.has('number')) types.delete('integer')
    const type = types.size === 1 ? [...types][0] : 'string'
    return Object.hasOwn(names, name) ? [[names[name], `${type}${values.some(isList) ? '[]' : ''}`]] : []
  })
  return Object.fromEntries(entries)
}

function checkFileText(check: ProposedCheck, route: object, written: readonly Table[], sends = {}): string {
  const questions = Object.fromEntries(check.questions.map(({ name, text }) => [name, text]))
  const lines = [
    '# Written by readback teach. After an edit by hand, readback approve proves it again.',
    `schema_version: ${CHECK_SCHEMA}`,
    ...yamlLines({ about: aboutOf(check), sends }),
    '',
    ...yamlLines({ route }, '', 3),
    '',
    ...(check.questions.length > 0
      ? [...yamlLines({ open_questions: withoutVariables(questions) }, '', 2), 'accepted: []', '']
      : []),
    ...ruleSections(check),
    '',
    '# The tables that the write moves, as they were. Once a migration changes one, the check is stale.',
    ...yamlLines({ taught_on: taughtSchemaOf(written) }, '', 2),
  ]
  return `${lines.join('\n')}\n`
}

/** By the rule that holds the most sent values, which is what a person thinks of as the record. */
function aboutOf({ effects, related }: ProposedCheck): string {
  const rules = [...effects, ...related.filter(({ keys }) => keys.change === 'added')].map(({ keys }) => {
    const { kind, table, match, link, columns } = keys
    const change = kind === 'record_deleted' ? 'removed' : kind === 'record_updated' ? 'changed' : 'added'
    const terms = [change === 'added' && (match ?? link), columns].flatMap((one) =>
      isJsonObject(one) ? Object.entries(one) : [],
    )
    const sent = terms.filter(
      ([, term]) => isJsonObject(term) && ['param', 'item'].some((key) => key in term),
    )
    const set =
      sent.length > 0 || change === 'added' ? sent : terms.filter(([column]) => !soundsLikeLatest(column))
    return {
      sent: sent.length,
      sentence: sentenceOf(
        String(table),
        change,
        set.map(([column]) => column),
      ),
    }
  })
  const [record] = rules
  if (effects.length === 0 || !record) return 'No record was found in its examples.'
  return (rules.find(({ sent }) => sent > record.sent + 1) ?? record).sentence
}
