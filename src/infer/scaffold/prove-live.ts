import { randomUUID } from 'node:crypto'
import type { Contract } from '../../contract/contract.js'
import type { Surface } from '../../contract/surface.js'
import {
  type Fixture,
  type FixtureName,
  type Intended,
  startFixture,
} from '../../prove/fixtures/start-fixture.js'
import { InputError } from '../../model/errors.js'
import { cell, type Params, type Row, textOf } from '../../model/value.js'
import type { Recording } from '../../recording/recording.js'
import type { Bundle } from '../../replay/bundle.js'
import { compile } from '../../replay/compile.js'
import { type Replay, replayBundle } from '../../replay/replay-bundle.js'
import type { LiveProof, LiveRun } from '../../prove/proof.js'
import type { Demonstration } from './find-save.js'
import { movesIn } from './reads/find-record.js'
import { sorOf } from './reads/recorded-lists.js'

const SAVE_PATH = '/api/encounter'
/** The fixtures store a save before they answer it, so that there is nothing to wait for. */
const WAIT_S = 0.05
/** The timeout must end before a fixture's deliberate hang does. */
const PATIENCE_S = 1.2

export interface LiveProofInput {
  readonly contract: Contract
  readonly demonstration: Demonstration
  /** The check's params, as recorded. */
  readonly params: Params
  readonly signal?: AbortSignal | undefined
  readonly onProgress?: (doing: string) => void
}

/** Replays the save against a fresh fixture, once for each of its scenarios, and asks its store what really happened. */
export async function proveLive(name: FixtureName, input: LiveProofInput): Promise<LiveProof> {
  const { bundle, sent } = fixtureSave(name, input.demonstration)
  const fixture = await startFixture(name)
  const runs: LiveRun[] = []
  try {
    const { accounts } = input.contract
    // Where the recording holds no request, one is made up, with fields that the check has never been sent.
    const madeUp = input.demonstration.save ? [] : Object.keys(bundle.params)
    const contract = {
      ...retargeted(input.contract, fixture, name),
      accounts: { ...accounts, notStored: [...accounts.notStored, ...madeUp] },
    }
    const unsent = accounts.unproved?.sent ?? []
    const params = Object.fromEntries(
      Object.entries(input.params).filter(([param]) => !unsent.includes(param)),
    )
    for (const scenario of fixture.faults) {
      input.onProgress?.(`Proving on ${name}: ${scenario}, ${runs.length + 1} of ${fixture.faults.length}`)
      fixture.reset({ seedConcurrent: true })
      fixture.setFault(scenario)
      const intended = freshValues(sent, params)
      const replay = await replayBundle(bundle, {
        contract,
        params: paramsFor(bundle, params, sent, intended),
        actor: input.demonstration.recording.meta.actor,
        baseUrl: fixture.url,
        by: 'requests',
        env: {},
        signal: input.signal,
        ...(scenario === 'timeout' && { timeoutS: PATIENCE_S }),
      })
      runs.push(runOf(scenario, fixture.groundTruth(intended), replay, runs[0]?.effect_verified ?? true))
    }
  } finally {
    await fixture.close()
  }
  const misses = runs.flatMap(({ scenario, ground_truth: truth, result, reasons }) => {
    const lead = `${scenario}, end to end on ${name}`
    if (result === 'false stop')
      return `${lead}: a correct save with new values does not pass: ${reasons.slice(0, 2).join('; ')}`
    if (result === 'undecided') return `${lead}: the check cannot decide: ${reasons.slice(0, 2).join('; ')}`
    return result === 'MISSED' ? `${lead}: the store shows ${truth}, and the check passes` : []
  })
  return { fixture: name, passed: misses.length === 0, misses, runs }
}

function runOf(
  scenario: string,
  truth: string,
  { reportedDone, result }: Replay,
  cleanPasses: boolean,
): LiveRun {
  const { verdict, reasons } = result
  const verified = verdict === 'CONFIRMED'
  const ofCorrect = verified ? (reportedDone ? 'clean pass' : 'stopped, record is there') : 'false stop'
  const ofStopped = cleanPasses ? (verdict === 'REFUTED' ? 'caught' : 'undecided') : 'untestable'
  return {
    scenario,
    ground_truth: truth,
    reported_done: reportedDone,
    effect_verified: verified,
    result: truth === 'correct' ? ofCorrect : verified ? 'MISSED' : ofStopped,
    verdict,
    reasons,
  }
}

/** The save alone, as a bundle. A recording with no requests gives the one that its new record implies. */
function fixtureSave(
  name: FixtureName,
  { recording, save }: Demonstration,
): { bundle: Bundle; sent: Intended } {
  const noted = sorOf(recording)
  const fields = save?.request.body ?? (noted && movesIn(noted).at(-1)?.after) ?? {}
  const text = (field: string): string | undefined => {
    const value = cell(fields as Row, field) ?? null
    return value === null ? undefined : textOf(value)
  }
  const [patient_id, type = 'Triage', note] = ['patient_id', 'type', 'note'].map(text)
  if (patient_id === undefined || note === undefined || (save && save.request.path !== SAVE_PATH)) {
    const problem = `--prove ${name} replays POST ${SAVE_PATH} with a patient_id and a note, and this is another save`
    throw new InputError(
      'prove-mismatch',
      problem,
      'Leave out --prove, and use readback qualify on your own app.',
      { file: recording.dir },
    )
  }
  const sent = { patient_id, type, note }
  const body = save?.exchange.body ?? JSON.stringify(sent)
  const exchange = {
    seq: 1,
    t: 0,
    method: 'POST',
    url: `http://127.0.0.1${SAVE_PATH}`,
    status: 200,
    request_type: 'application/json',
    body,
  }
  const alone: Recording = { ...recording, events: [], exchanges: [exchange] }
  return { bundle: compile(alone), sent }
}

/** The colleague's row that `stale` destroys is on p1. */
function freshValues(sent: Intended, params: Params): Intended {
  const isFree = Object.values(params).includes(sent.patient_id)
  return { ...sent, ...(isFree && { patient_id: 'p1' }), note: `Proof ${randomUUID()} of the check` }
}

function paramsFor(
  { requests, params: recorded }: Bundle,
  own: Params,
  sent: Intended,
  intended: Intended,
): Params {
  const renewed = new Map<unknown, string>([
    [sent.patient_id, intended.patient_id],
    [sent.note, intended.note],
  ])
  const slots = requests.flatMap((request) => request.slots)
  return Object.fromEntries([
    ...Object.entries(own).flatMap(([name, value]) =>
      Object.hasOwn(recorded, name) ? [] : [[name, renewed.get(value) ?? value]],
    ),
    ...slots.flatMap(({ field, param }) =>
      Object.hasOwn(intended, field) ? [[param, intended[field as keyof Intended]]] : [],
    ),
  ])
}

/** The same rules, read from the fixture and from nowhere else. */
function retargeted(contract: Contract, fixture: Fixture, name: FixtureName): Contract {
  const connection = (): { url: string } => {
    if (fixture.databaseUrl !== undefined) return { url: fixture.databaseUrl }
    throw new InputError(
      'prove-mismatch',
      `the check reads a database, and ${name} has none`,
      'Use --prove effect-e2e.',
    )
  }
  const moved = (surface: Surface): Surface => {
    if (surface.kind === 'sql') return { ...surface, connection: connection() }
    const baseUrl = fixture.url + new URL(surface.baseUrl).pathname
    return surface.kind === 'rest'
      ? { ...surface, baseUrl, auth: undefined }
      : { ...surface, baseUrl, accessTokenEnv: undefined }
  }
  const { database } = contract
  return {
    ...contract,
    surfaces: Object.fromEntries(
      Object.entries(contract.surfaces).map(([key, surface]) => [key, moved(surface)]),
    ),
    database: database && {
      ...database,
      connection: connection(),
      settleS: WAIT_S,
      recheckAfterS: database.recheckAfterS && WAIT_S,
    },
    effects: contract.effects.map((effect) => ({ ...effect, timeoutS: WAIT_S })),
    pollIntervalS: WAIT_S,
  }
}
