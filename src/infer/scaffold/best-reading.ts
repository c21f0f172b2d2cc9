import { accountsOf, type ScaffoldedAccounts } from './accounts.js'
import { decodeSaves } from './decode-saves.js'
import type { Demonstration } from './find-save.js'
import { joinSaves } from './join-saves.js'
import { propose, type ReadOptions } from './propose.js'
import type { Material } from './prove-recorded.js'
import { writeKind } from './write-kind.js'

export type Reading = Material & { readonly accounts: ScaffoldedAccounts }

/** The check for the decoded requests, unless only the requests as they were sent leave no question open. */
export async function bestReading(saves: readonly Demonstration[], options: ReadOptions): Promise<Reading> {
  const read = async (demonstrations: readonly Demonstration[]): Promise<Reading> => {
    const kind = writeKind(demonstrations)
    const proposal = await propose(demonstrations, kind, options)
    const accounts = accountsOf(kind, proposal)
    return { demonstrations, kind, proposal, accounts, names: accounts.names }
  }
  const joined = options.verifier === undefined ? joinSaves(saves) : undefined
  const whole = joined && (await read(joined))
  if (whole && openQuestions(whole) === 0) return whole
  const decoded = await read(decodeSaves(saves))
  if (whole && openQuestions(whole) <= openQuestions(decoded)) return whole
  if (decoded.demonstrations === saves || openQuestions(decoded) === 0) return decoded
  const plain = await read(saves)
  return openQuestions(plain) === 0 ? plain : decoded
}

function openQuestions({ accounts, proposal }: Reading): number {
  return accounts.questions.length + proposal.misses.length
}
