import { availableParallelism } from 'node:os'
import { proxySettingsOf } from '../../kinds/load-kinds.js'
import type { Project } from '../../kinds/project.js'
import { InputError, messageOf, UnreadableError } from '../../model/errors.js'
import { startProxyThread } from '../../proxy/start-proxy-thread.js'
import { openDatabase } from '../../sources/open-database.js'
import { ActorFinder } from '../actors/actor-finder.js'
import type { RuleKeys } from '../actors/find-rule.js'
import { learnSessions } from '../actors/session-actors.js'
import { exampleIds } from '../examples.js'
import { type KindSummary, recentTables, summaryOf } from '../list-kinds.js'
import { requirePrivateDir } from '../private-files.js'
import { startFrontThread } from './front-thread.js'
import { Inferences } from './inferences.js'
import { Poller } from './poller.js'
import { Teacher, type TeacherEvents } from './teacher.js'
import { LONGEST_HOLD_MS } from './turns.js'

export type TeachingEvent =
  /** It is on disk by now. */
  | {
      readonly type: 'example'
      readonly kind: string
      readonly number: number
      readonly actor: string | undefined
    }
  | { readonly type: 'passed'; readonly label: string; readonly why: Parameters<TeacherEvents['passed']>[1] }
  | { readonly type: 'proposed'; readonly kind: KindSummary }
  | { readonly type: 'actor'; readonly rule: RuleKeys | string }
  | { readonly type: 'problem'; readonly text: string }

export interface TeachOptions {
  readonly project: Project
  /** A port on loopback; 0 picks a free one. By default the project's. */
  readonly listen?: number | undefined
  /** In place of the project's. */
  readonly upstream?: string | undefined
  /** The id under which every write is made. */
  readonly actor?: string | undefined
  /** How long a new kind of write is watched for late rows. */
  readonly settleS?: number | undefined
  readonly onEvent?: (event: TeachingEvent) => void
}

export interface Teaching {
  /** Where the proxy listens. */
  readonly url: string
  readonly upstream: string
  /** The kinds whose checks are being inferred. */
  readonly pending: readonly string[]
  /** Stops listening, keeps the last example, and brings every check up to date. */
  finish(): Promise<void>
}

const SETTLE_S = 3
const KEEP_BYTES = { keepRequestBytes: 32 * 2 ** 20, keepReplyBytes: 2 * 2 ** 20 }
const MAX_THREADS = 4

/** Starts a proxy that keeps each save as an example, and infers and proves each kind's check as they arrive. */
export async function startTeaching({
  project,
  listen,
  upstream: given,
  actor,
  settleS = SETTLE_S,
  onEvent = () => {},
}: TeachOptions): Promise<Teaching> {
  const settings = await project.settings()
  const { upstream, listen: port, upstreamTimeoutS } = proxySettingsOf(settings, { listen, upstream: given })
  await requirePrivateDir(project)
  const problem = (error: unknown, about = ''): void => {
    const text = error instanceof InputError ? `${error.message}. ${error.hint}` : messageOf(error)
    onEvent({ type: 'problem', text: about + text })
  }
  const inferences = new Inferences(project, {
    proposed: async (name) =>
      onEvent({ type: 'proposed', kind: await summaryOf(project, name, await recentTables(project)) }),
    failed: (kind, error) => problem(error, `${kind} gave no check: `),
  })
  const actors = new ActorFinder(project, actor, (rule) => onEvent({ type: 'actor', rule }))
  const events: TeacherEvents = {
    async example({ kind, traits }) {
      onEvent({
        type: 'example',
        kind,
        number: (await exampleIds(project, kind)).length,
        actor: traits.actor,
      })
      if (traits.credentials.length > 0) await learnSessions(project)
      await inferences.update()
    },
    passed: (label, why) => onEvent({ type: 'passed', label, why }),
    problem,
    changed: () => void inferences.update().catch(problem),
  }

  // Closed in the reverse order, also where a later one cannot start.
  const opened: { close(): Promise<unknown> }[] = []
  const open = async <T extends { close(): Promise<unknown> }>(part: Promise<T> | T): Promise<T> => {
    opened.unshift(await part)
    return part
  }
  const closeAll = async (): Promise<void> => {
    for (const part of opened.splice(0)) await part.close()
  }
  try {
    const reads = new Int32Array(new SharedArrayBuffer(8))
    const database = await open(openDatabase(settings.connection, { method: settings.method }))
    const poller = new Poller(await open(database.watch()), reads)
    const teacher = await open(new Teacher({ project, upstream, poller, actors, settleS, events }))
    const inner = await open(
      startProxyThread({
        upstream,
        port: 0,
        upstreamTimeoutS,
        ...KEEP_BYTES,
        holdMs: 2 * LONGEST_HOLD_MS,
        passesCrowds: () => false,
        onExchange: (exchange) => teacher.admit(exchange),
      }),
    )
    const front = await startFrontThread({ upstream, inner: inner.url, port, reads })
    // The inner proxy lets the writes in flight end, and their answers still need the front.
    opened.splice(1, 0, front)
    await inferences.update()
    let finished: Promise<void> | undefined
    const finish = async (): Promise<void> => {
      await closeAll()
      const fixed = await actors.keepGiven()
      if (fixed !== undefined) onEvent({ type: 'actor', rule: fixed })
      await inferences.finish(Math.min(availableParallelism(), MAX_THREADS))
    }
    return {
      url: front.url,
      upstream,
      get pending() {
        return inferences.pending
      },
      finish: () => (finished ??= finish()),
    }
  } catch (error) {
    await closeAll()
    if (!(error instanceof UnreadableError)) throw error
    const hint = 'Check "database" in this file, and its password. readback doctor says more.'
    throw new InputError('database-unreadable', `cannot read the database: ${error.message}`, hint, {
      file: settings.file,
    })
  }
}
