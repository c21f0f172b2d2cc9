// Where no table holds a session, its user is told from what the app stored: the one whom the rows of every write of
// that session name as their author. It holds for the sessions that teaching saw, and for no later one.
import { PRIVATE, writeJson } from '../../files/write-atomic.js'
import { isBlank, plain } from '../../infer/rules/indexed-save.js'
import type { Project } from '../../kinds/project.js'
import { knownSessions, SESSIONS_SCHEMA, type Session, sessionsFile } from '../../kinds/sessions.js'
import { groupBy } from '../../model/collections.js'
import type { Period } from '../../model/observation.js'
import { cell, type Value } from '../../model/value.js'
import { allExamples, type Example } from '../examples.js'
import { exclusively } from '../private-files.js'
import type { Traits } from '../traits.js'
import { namesAuthor, refersToUsers, usersTable } from './users.js'

const MAX_SESSIONS = 2000
const WEIGHTS = { author: 4, other: 1 }

/** The users whom a write's rows name. A column counts only if all its rows name the same one. */
export function authorsIn({ changes, tables }: Period, sent: readonly Value[]): Traits['authors'] {
  const users = usersTable(tables)
  const given = new Set(sent.map(plain))
  const cells = changes.flatMap(({ table: name, change, columns, after }) => {
    const table = tables.find((one) => one.name === name)
    if (!table || !after) return []
    const naming =
      table === users
        ? change === 'changed'
          ? table.key
          : []
        : columns.filter((column) => refersToUsers(table, column, users))
    return naming.map((column) => ({ place: `${name}.${column}`, column, value: cell(after, column) }))
  })
  const authors = new Map<string, number>()
  for (const group of groupBy(cells, ({ place }) => place).values()) {
    const { column, value } = group[0]!
    const id = plain(value)
    if (isBlank(value) || group.some((other) => plain(other.value) !== id)) continue
    const weight = namesAuthor(column) ? WEIGHTS.author : given.has(id) ? 0 : WEIGHTS.other
    if (weight > 0) authors.set(id, (authors.get(id) ?? 0) + weight)
  }
  return Object.fromEntries(authors)
}

/** Notes whose each session is, as far as all the examples tell. */
export function learnSessions(project: Project): Promise<void> {
  return exclusively(project, async () => {
    const uses = (await allExamples(project)).flatMap(({ traits }) =>
      traits.credentials.map((credential) => ({ credential, traits })),
    )
    const seen = groupBy(uses, ({ credential }) => credential.sha256)
    const found = [...seen.values()].flatMap((group): Session[] => {
      const actor = userOf(group.map(({ traits }) => traits))
      return actor === undefined ? [] : [{ ...group[0]!.credential, actor }]
    })
    const before = await knownSessions(project)
    const sessions = [...before.filter(({ sha256 }) => !seen.has(sha256)), ...found].slice(-MAX_SESSIONS)
    if (JSON.stringify(sessions) !== JSON.stringify(before))
      await writeJson(sessionsFile(project), { schema: SESSIONS_SCHEMA, sessions }, PRIVATE)
  })
}

function userOf(examples: readonly Traits[]): string | undefined {
  const given = new Set(examples.flatMap(({ actor }) => actor ?? []))
  if (given.size > 0) return given.size === 1 ? [...given][0] : undefined
  const telling = examples.map(({ authors }) => authors).filter((authors) => Object.keys(authors).length > 0)
  const [best, second] = [...new Set(telling.flatMap(Object.keys))]
    .map((id) => ({ id, weight: telling.reduce((sum, authors) => sum + (cell(authors, id) ?? 0), 0) }))
    .sort((a, b) => b.weight - a.weight)
  if (!best || best.weight < 2 * (second?.weight ?? 0)) return undefined
  const isContradicted = telling.some(
    (authors) =>
      cell(authors, best.id) === undefined && Math.max(...Object.values(authors)) >= WEIGHTS.author,
  )
  return isContradicted ? undefined : best.id
}

export async function actorsOf(
  project: Project,
  examples: readonly Example[],
): Promise<(string | undefined)[]> {
  const sessions = new Map((await knownSessions(project)).map(({ sha256, actor }) => [sha256, actor]))
  return examples.map(
    ({ traits }) =>
      traits.actor ?? traits.credentials.map(({ sha256 }) => sessions.get(sha256)).find(Boolean),
  )
}
