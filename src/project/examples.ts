// An example is an ordinary recording with its traits beside it. It gets its place by one rename, so a kill at any
// moment leaves it whole or absent.
import { randomBytes } from 'node:crypto'
import { mkdir, rename } from 'node:fs/promises'
import { join } from 'node:path'
import { parseStored } from '../files/stored-json.js'
import { PRIVATE, unwritable, withDraft, writeJson } from '../files/write-atomic.js'
import { routeOf } from '../kinds/compile.js'
import { KIND_NAME, type Project } from '../kinds/project.js'
import { InputError } from '../model/errors.js'
import { orNothing } from '../model/or-nothing.js'
import type { SentRequest } from '../model/request.js'
import type { Recording } from '../recording/recording.js'
import { saveRecording } from '../recording/save-recording.js'
import { nameKind } from './name-kind.js'
import { ownChanges } from './own-changes.js'
import { exclusively, kindDir, namesIn } from './private-files.js'
import { passingMoves, proposedSettings } from './shared-rules.js'
import { type KnownKind, sortExample } from './sort-example.js'
import { moveOf, TRAITS_SCHEMA, type Traits, traitsOf, traitsSchema } from './traits.js'

export const LIMITS = { examplesOfAKind: 12, kinds: 500, bytes: 512 * 2 ** 20 }
const TRAITS_FILE = 'traits.json'

export interface Example {
  /** Ids sort by age. */
  readonly id: string
  readonly kind: string
  readonly dir: string
  readonly traits: Traits
}

export interface NewExample extends Partial<Pick<Traits, 'credentials' | 'authors' | 'commits'>> {
  readonly recording: Omit<Recording, 'dir'>
  readonly request: SentRequest
  /** Where the caller knows it. */
  readonly kind?: string | undefined
}

/** The kinds that have a check, or examples, or both. */
export async function kindNames(project: Project): Promise<string[]> {
  const taught = (await namesIn(join(project.privateDir, 'kinds'))).filter((name) => KIND_NAME.test(name))
  return [...new Set([...(await project.checkNames()), ...taught])].sort()
}

export function exampleIds(project: Project, kind: string): Promise<string[]> {
  return namesIn(join(kindDir(project, kind), 'examples'))
}

export async function examplesOf(project: Project, kind: string): Promise<Example[]> {
  const examples: Example[] = []
  for (const id of await exampleIds(project, kind)) {
    const dir = join(kindDir(project, kind), 'examples', id)
    const traits = await project.read(join(dir, TRAITS_FILE), (text, file) =>
      parseStored(text, file, traitsSchema),
    )
    if (traits) examples.push({ id, kind, dir, traits })
  }
  return examples
}

export async function allExamples(project: Project): Promise<Example[]> {
  const examples: Example[] = []
  for (const kind of await kindNames(project)) examples.push(...(await examplesOf(project, kind)))
  return examples
}

/** Sorts a recorded save into its kind, which may be a new one, and keeps it. */
export async function keepExample(project: Project, given: NewExample, limits = LIMITS): Promise<Example> {
  const { recording, request, credentials = [], authors = {}, commits } = given
  const period = recording.database?.period
  const { changes: all = [], tables = [] } = period ?? {}
  const passing = passingMoves(await proposedSettings(project))
  const own = period ? ownChanges(period, request, passing, commits) : []
  const shared = [...new Set(all.filter((change) => !own.includes(change)).map(moveOf))]
  const seen = traitsOf({ ...recording, dir: '' }, request, own.length > 0 ? own : all)
  const bytes = Buffer.byteLength(JSON.stringify(recording))

  return exclusively(project, async () => {
    const examples = await allExamples(project)
    const kinds = await knownKinds(project, examples)
    const among = kinds.filter(({ name }) => name === given.kind)
    const sorted = sortExample(among.length > 0 ? among : kinds, seen, request)
    const isTaken = (name: string): boolean => kinds.some((one) => one.name.toLowerCase() === name)
    const kind =
      sorted.name ??
      nameKind(
        seen,
        tables.map(({ name }) => name),
        isTaken,
      )
    if (!sorted.name && kinds.length >= limits.kinds) throw full(project, `${limits.kinds} kinds`)

    const id = `${Date.now().toString().padStart(15, '0')}-${randomBytes(3).toString('hex')}`
    const dir = join(kindDir(project, kind), 'examples', id)
    const { actor } = recording.meta
    const traits: Traits = {
      schema: TRAITS_SCHEMA,
      ...seen,
      shared,
      commits,
      tests: sorted.tests,
      actor,
      credentials,
      authors,
      bytes,
    }
    const example = { id, kind, dir, traits }
    const surplus = surplusOf(examples, example, limits)
    if (!surplus) throw full(project, `${Math.round(limits.bytes / 2 ** 20)} MiB of examples`)
    await withDraft(project.privateDir, async (draft) => {
      await saveRecording(draft, recording)
      await writeJson(join(draft, TRAITS_FILE), traits, PRIVATE)
      await mkdir(join(dir, '..'), { recursive: true, mode: 0o700 })
      await rename(draft, dir)
    }).catch((error: unknown) => {
      throw unwritable(dir, error)
    })
    for (const one of surplus) await dropExample(project, one)
    return example
  })
}

/** It leaves by one rename too. */
export function dropExample({ privateDir }: Project, { dir }: Example): Promise<void> {
  return withDraft(privateDir, (draft) => rename(dir, draft).catch(() => undefined))
}

async function knownKinds(project: Project, examples: readonly Example[]): Promise<KnownKind[]> {
  const kinds: KnownKind[] = []
  for (const name of await kindNames(project)) {
    const check = await project.check(name).catch(() => undefined)
    const own = examples.filter(({ kind }) => kind === name).map(({ traits }) => traits)
    kinds.push({
      name,
      examples: own,
      route: own.length === 0 && check ? orNothing(() => routeOf(check)) : undefined,
    })
  }
  return kinds
}

/** The examples that make room for a new one: each time the oldest of those most alike. Undefined if too few may go. */
function surplusOf(
  examples: readonly Example[],
  added: Example,
  limits: typeof LIMITS,
): Example[] | undefined {
  const kept = new Set([...examples, added])
  const shapeOf = ({ kind, traits: { fields, moves, actor } }: Example): string =>
    JSON.stringify([kind, fields, moves, actor])
  const shapes = new Map([...kept].map((one) => [one, shapeOf(one)]))
  const ofKind = (kind: string): Example[] => [...kept].filter((one) => one.kind === kind)
  const dropAmong = (some: readonly Example[]): void => {
    const alike = (one: Example): number =>
      some.filter((other) => shapes.get(other) === shapes.get(one)).length
    kept.delete(some.filter((one) => one !== added).sort((a, b) => alike(b) - alike(a))[0]!)
  }
  while (ofKind(added.kind).length > limits.examplesOfAKind) dropAmong(ofKind(added.kind))
  while ([...kept].reduce((sum, { traits }) => sum + traits.bytes, 0) > limits.bytes) {
    const [largest] = [...new Set([...kept].map(({ kind }) => kind))]
      .map(ofKind)
      .sort((a, b) => b.length - a.length)
    // Fewer than three cannot tell a constant from a coincidence.
    if (!largest || largest.length <= 3) return undefined
    dropAmong(largest)
  }
  return examples.filter((one) => !kept.has(one))
}

function full({ privateDir }: Project, limit: string): InputError {
  const hint = 'Remove the folders of the kinds that you have approved, or that you do not need.'
  return new InputError('project-full', `the project holds its limit of ${limit}`, hint, {
    file: join(privateDir, 'kinds'),
  })
}
