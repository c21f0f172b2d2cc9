// A fixed actor would take every request for the recorded user's, and so confirm another user's write that the app
// stored under the wrong name. Where the database holds sessions or tokens, the actor is looked up in them.
import { isMask } from '../../model/mask.js'
import { cell } from '../../model/value.js'
import { indexSave, plain } from '../rules/indexed-save.js'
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
  const lookups = isUsed ? sessionLookups(demonstrations) : []
  const rules = carriers.flatMap((carrier) => lookups.map((lookup) => ({ ...carrier, ...lookup })))
  if (rules.length === 0) {
    const isShared = demonstrations.some(({ recording }) => recording.meta.actor !== actor)
    return {
      setting: actor,
      comment: isShared ? "The recordings had several actors. This is the first one's id." : undefined,
    }
  }
  // A recording holds no credential, so it cannot show that the app stores one as it is sent, and not signed or salted.
  return {
    setting: [...rules.slice(0, -1), { ...rules.at(-1), otherwise: actor }],
    comment:
      'The actor is the user whose session or token the request carries, or the recorded user if the database does not hold it. Delete "otherwise" to make such a write INDETERMINATE.',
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
      ? [indexSave({ params: {}, segments: {}, constants: [], actor: meta.actor, database }, index)]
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
    const isSalted = table !== users.table && table.columns.some(({ name }) => /salt/i.test(name))
    if (owner === undefined || isSalted) return []
    const holdsCredential = (column: string): boolean =>
      saves.every((save) =>
        [...save.before(table.name), ...save.added(table.name)].some(
          (row) => plain(cell(row, owner)) === save.actor && isMask(plain(cell(row, column))),
        ),
      )
    return table.columns
      .filter(({ name }) => !NO_SIGN_IN.test(name) && holdsCredential(name))
      .map(({ name }) => ({ lookup: `${table.name}.${owner}`, where: { [name]: credential } }))
  })
}
