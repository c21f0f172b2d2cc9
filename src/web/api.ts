import { z } from 'zod'
import type { ShadowConfig } from '../contract/shadow-config.js'
import type { EvidenceStore } from '../evidence/evidence-store.js'
import type { Project } from '../kinds/project.js'
import { InputError } from '../model/errors.js'
import { Mutex } from '../model/mutex.js'
import { BlindReview } from './blind-review.js'
import { causeList, verdictCounts, verdictView, writeList } from './verdicts.js'
import type { GuardState, Overview } from './views.js'

/** What the page shows. Each part that is left out takes its tab with it. */
export interface PageSources {
  readonly mode: Overview['mode']
  readonly proxyUrl?: string | undefined
  readonly project?: Project | undefined
  /** The kinds whose checks are being inferred. */
  readonly teaching?: { readonly pending: readonly string[] } | undefined
  readonly evidence?: EvidenceStore | undefined
  /** The routes that are judging, for "this write was right". */
  readonly config?: ShadowConfig | undefined
  /** The output folder, whose `events.jsonl` takes the decisions of a blind review. */
  readonly out?: string | undefined
  readonly guard?: { state(): GuardState; release(by: string): Promise<void> } | undefined
}

type Handler = (input: unknown) => unknown
/** By method and path, such as `GET api/kinds`. */
export type Api = ReadonlyMap<string, Handler>
type Routes = Record<string, Handler>

const text = z.string()
const person = z.string().trim().min(1).max(200)
const position = z.coerce.number().int().optional()

export function apiOf(sources: PageSources): Api {
  const { mode, proxyUrl, project, evidence, out, guard } = sources
  // A page for blind review alone has no way to a verdict.
  const verdicts = mode === 'review' ? undefined : evidence
  const overview = (): Overview => ({
    mode,
    proxyUrl,
    hasKinds: project !== undefined,
    hasReview: evidence !== undefined && out !== undefined,
    counts: verdicts && verdictCounts(verdicts),
    guard: guard?.state(),
  })
  return new Map(
    Object.entries({
      'GET api/overview': overview,
      ...(project && kindRoutes(project, sources)),
      ...(verdicts && verdictRoutes(verdicts, sources)),
      ...(evidence && out !== undefined && reviewRoutes(new BlindReview(out, evidence))),
      ...(guard && guardRoutes(guard)),
    }),
  )
}

/** Inference is loaded only once a person opens the kinds, since shadow may run for weeks with nobody looking. */
function kindRoutes(project: Project, { mode, teaching }: PageSources): Routes {
  const kinds = () => import('./kinds.js')
  return {
    'GET api/kinds': async () => ({ kinds: await (await kinds()).kindList(project, teaching?.pending) }),
    'GET api/kind': taking({ name: text }, async ({ name }) =>
      (await kinds()).kindView(project, name, teaching?.pending),
    ),
    'POST api/answer': taking(
      { name: text, question: text, answer: text },
      async ({ name, question, answer }) => {
        const { answerQuestion } = await import('../project/questions.js')
        await answerQuestion(project, name, question, answer)
        return {
          notice:
            answer === 'teach'
              ? 'The question stays open until more examples settle it.'
              : 'The answer is saved.',
        }
      },
    ),
    'POST api/approve': taking({ name: text, digest: text, by: person }, async ({ name, digest, by }) => {
      const { approveKinds } = await import('../project/approve.js')
      const [left] = (await approveKinds(project, [name], { by, digest })).left
      if (left)
        throw new InputError('not-approved', `${name} was not approved: ${left.why}`, 'Look it over again.')
      const next = mode === 'shadow' || mode === 'guard' ? ` Start ${mode} again to judge writes by it.` : ''
      return { notice: `${name} is approved.${next}` }
    }),
  }
}

function verdictRoutes(store: EvidenceStore, sources: PageSources): Routes {
  const mutex = new Mutex()
  return {
    'GET api/causes': () => causeList(store),
    'GET api/writes': taking({ cause: position, before: position }, (filter) => writeList(store, filter)),
    'GET api/write': taking({ id: text }, ({ id }) => verdictView(store, id)),
    'POST api/right': taking({ id: text }, ({ id }) =>
      mutex.take(async () => (await import('./was-right.js')).wasRight(store, id, sources)),
    ),
  }
}

function reviewRoutes(review: BlindReview): Routes {
  return {
    'GET api/review': () => review.view(),
    'POST api/review': taking(
      { id: text, answer: z.enum(['approved', 'denied', 'skip']) },
      ({ id, answer }) => review.decide(id, answer),
    ),
  }
}

function guardRoutes(guard: NonNullable<PageSources['guard']>): Routes {
  return {
    'POST api/release': taking(
      { by: person, status: text, writeId: text.optional() },
      ({ by, status, writeId }) => {
        const now = guard.state()
        // Nobody should release a stop that they have not seen.
        if (now.status === status && now.writeId === writeId) return guard.release(by)
        throw new InputError(
          'guard-changed',
          'the guard has moved on since this was shown',
          'Read its reason again.',
        )
      },
    ),
  }
}

function taking<Shape extends z.ZodRawShape>(
  shape: Shape,
  handle: (input: z.output<z.ZodObject<Shape>>) => unknown,
): Handler {
  const schema = z.object(shape)
  return (input) => {
    const { data, error } = schema.safeParse(input)
    if (data) return handle(data)
    if (error?.issues[0]?.path[0] === 'by')
      throw new InputError('usage', 'a name is needed', 'Type your name.')
    throw new InputError('usage', 'the request is not one that the page sends', 'Reload the page.')
  }
}
