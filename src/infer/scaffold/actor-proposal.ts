// A fixed actor would take every request for the recorded user's, and so confirm another user's write that the app
// stored under the wrong name. Where the saves were signed in, the actor is told from the request's credential.
import { isMask } from '../../model/mask.js'
import { cell } from '../../model/value.js'
import { IndexedSave, plain } from '../rules/indexed-save.js'
import { SchemaMap } from '../rules/schema-map.js'
import type { Demonstration } from './find-save.js'

type Keys = Record<string, unknown>

/** A recording does not keep the cookie's name, so this takes the first cookie that is named as a session is. */
const SESSION_COOKIE =
  '(?:^|; *)(?![^=]*(?:[cx]srf|[CX]SRF))[^=;]*(?:[Ss]ess|SESS|sid|SID|auth|token)[^=;]*=([^;]+)'
const NO_SIGN_IN = /pass|pw|salt|rands|csrf|reset|confirm|secret|data/i

export interface ActorProposal {
  readonly setting: string | readonly Keys[]
  readonly comment?: string
}

export function proposeActor(
  demonstrations: readonly Demonstration[],
  isUsed: boolean,
): ActorProposal | undefined {
  const actor = demonstrations[0]?.recording.meta.actor
  if (actor === undefined) return undefined
  const carriers = [...new Set(demonstrations.flatMap(({ save }) => save?.exchange.auth ?? []))].map(
    carrierOf,
  )
  if (!isUsed || carriers.length === 0) {
    const isShared = demonstrations.some(({ recording }) => recording.meta.actor !== actor)
    return {
      setting: actor,
      comment: isShared ? "The recordings had several actors. This is the first one's id." : undefined,
    }
  }
  const lookups = sessionLookups(demonstrations)
  const otherwise = `A write whose actor cannot be told is INDETERMINATE. If one user makes every write, run with --actor ID instead.`
  return lookups.length > 0
    ? {
        setting: carriers.flatMap((carrier) => lookups.map((lookup) => ({ ...carrier, ...lookup }))),
        comment: `The actor is the user whose session or token the request carries. ${otherwise}`,
      }
    : {
        setting: carriers.map((carrier) => ({ ...carrier, map: { CREDENTIAL: actor } })),
        comment: `The database does not show whose credential a request carries: map each one to its user's id here. ${otherwise}`,
      }
}

function carrierOf(auth: string): Keys {
  if (auth === 'cookie') return { header: 'Cookie', pattern: SESSION_COOKIE }
  const hasScheme = ['bearer', 'basic', 'authorization'].includes(auth)
  return hasScheme ? { header: 'Authorization', pattern: '(\\S+)$' } : { header: auth }
}

/** A lookup through each column that held a credential of the actor's in every recording. One that is wrong finds no row. */
function sessionLookups(demonstrations: readonly Demonstration[]): Keys[] {
  const saves = demonstrations.flatMap(({ recording: { database, meta } }, index) =>
    database
      ? [new IndexedSave({ params: {}, segments: {}, constants: [], actor: meta.actor, database }, index)]
      : [],
  )
  const schema = new SchemaMap(saves)
  const users = schema.findUsers()
  if (!users) return []
  const credential = { one_of: [{ param: 'credential' }, { param: 'credential_sha256' }] }
  return [...schema.tables.values()].flatMap((table) => {
    const owner =
      table === users.table
        ? users.column
        : table.columns.find(({ name }) => schema.targetOf(table, name) === users.table)?.name
    if (owner === undefined) return []
    const holdsCredential = (column: string): boolean =>
      saves.every((save) =>
        [...save.before(table.name), ...save.added(table.name)].some(
          (row) => plain(cell(row, owner)) === save.save.actor && isMask(plain(cell(row, column))),
        ),
      )
    return table.columns
      .filter(({ name }) => !NO_SIGN_IN.test(name) && holdsCredential(name))
      .map(({ name }) => ({ lookup: `${table.name}.${owner}`, where: { [name]: credential } }))
  })
}
