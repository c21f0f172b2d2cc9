import { isGenerated } from '../../judge/frame/traits.js'
import type { Table } from '../../model/schema.js'
import type { Users, WrittenExcuse } from './proposal-format.js'
import { type Episode, type EpisodeMove, rowMoves } from './episode.js'
import { sortedSet } from './groups.js'
import { type Contracts, NAMED, namedColumns } from './named-columns.js'
import { userColumnsOf } from './users.js'

/** What is known of the app, across all kinds of write. */
export interface AppKnowledge {
  readonly users: Users | null
  readonly tables: readonly Table[] | undefined
  /** Table to the columns that ever took a value which a request had sent. */
  readonly sent: ReadonlyMap<string, ReadonlySet<string>>
  /** By the name of the kind. */
  readonly contracts: ReadonlyMap<string, Contracts>
}

/** One row's move that an excuse could cover. */
export interface Sighting extends Pick<WrittenExcuse, 'table' | 'change' | 'relation' | 'rule' | 'columns'> {
  readonly episode: Episode
  /** The user columns that held the actor. */
  readonly actorColumns: readonly string[]
  readonly shapes: EpisodeMove['shapes']
}

/** A move, or the part of one, that no excuse may cover. */
export interface Refusal extends Pick<EpisodeMove, 'table' | 'change' | 'columns'> {
  readonly episode: Episode
  readonly why: string
}

const SENT = "it has taken a value that a request sent, so it may be the agent's doing"

/** Uses every episode, learnable or not: a column that ever took a sent value is never bookkeeping. */
export function sentColumnsOf(
  episodes: readonly Episode[],
  app: Pick<AppKnowledge, 'users' | 'tables'>,
): AppKnowledge['sent'] {
  const sent = new Map<string, Set<string>>()
  for (const episode of episodes) {
    const fields = [episode.sent_fields, episode.param_names, episode.contract_fields].flatMap(
      (list) => list ?? [],
    )
    const fieldNames = new Set(fields.map((field) => field.split('.').at(-1)?.toLowerCase()))
    for (const move of rowMoves(episode)) {
      const named = move.columns.filter((column) => fieldNames.has(column.toLowerCase()))
      const columns = sent.get(move.table) ?? new Set()
      for (const column of [...named, ...(move.sent_columns ?? [])]) {
        if (!isGiven(move, column, app)) columns.add(column)
      }
      sent.set(move.table, columns)
    }
  }
  return sent
}

/** A new row's generated key and its actor column are small numbers, which equal a sent one by chance. */
function isGiven(
  move: EpisodeMove,
  column: string,
  { users, tables }: Pick<AppKnowledge, 'users' | 'tables'>,
): boolean {
  if (move.change !== 'added') return false
  const table = tables?.find(({ name }) => name === move.table)
  return isGenerated(table, column) || (!move.target && heldActor(move, users).includes(column))
}

function heldActor({ table, actor_columns }: EpisodeMove, users: Users | null): string[] {
  return sortedSet(userColumnsOf(users, table).filter((column) => actor_columns.includes(column)))
}

export function sortMove(episode: Episode, move: EpisodeMove, app: AppKnowledge): (Sighting | Refusal)[] {
  const { table, change, target, rule, shapes } = move
  const refused = (why: string, columns = move.columns): Refusal[] => [
    { episode, table, change, columns, why },
  ]
  if (change !== 'changed' && change !== 'added') return refused('only a change or a new row can be excused')
  if (move.uncompared || move.columns.length === 0 || move.columns.includes('(columns not compared)')) {
    return refused('its columns were not compared', [])
  }
  if ([table, ...move.columns].some((name) => name.includes('*')))
    return refused('a name with * reads as a wildcard')
  const actorColumns = target ? [] : heldActor(move, app.users)
  const stranger = target ? undefined : whyStranger(table, actorColumns, app.users)
  if (stranger) return refused(stranger)
  const sent = move.columns.filter(
    (column) => app.sent.get(table)?.has(column) && !isGiven(move, column, app),
  )
  const columns = sortedSet(move.columns.filter((column) => !sent.includes(column)))
  // A new row that holds a sent value is the agent's doing, so none of its columns is bookkeeping.
  if (sent.length > 0 && (columns.length === 0 || (change === 'added' && !target))) return refused(SENT, sent)
  const relation = target ? 'target' : 'actor_row'
  const row = { table, change, relation, rule: target ? rule : undefined, columns } as const
  const named = namedColumns(app.contracts.get(episode.kind) ?? [], { ...row, actor_columns: actorColumns })
  return [
    // One excuse must cover all that is left of a row, so the other columns get none either.
    ...(named.length > 0 ? refused(NAMED, named) : [{ episode, ...row, actorColumns, shapes }]),
    ...(sent.length > 0 ? refused(SENT, sent) : []),
  ]
}

function whyStranger(
  table: string,
  actorColumns: readonly string[],
  users: Users | null,
): string | undefined {
  if (!users) return "the write does not declare the row, and without --users no row is the actor's"
  // A user whom the actor created or manages is still another user.
  if (table === users.table) return actorColumns.includes(users.key) ? undefined : "it is another user's row"
  if (actorColumns.length > 0) return undefined
  return userColumnsOf(users, table).length > 0
    ? "the row is neither the write's nor the actor's"
    : 'the write does not declare the row, and the table has no known user column'
}
