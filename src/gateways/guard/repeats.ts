import type { Contract } from '../../contract/contract.js'
import { termsOf } from '../../contract/inputs.js'
import type { GuardParts } from './held-request.js'
import type { AskedWrite } from './read-write.js'
import type { Answer, Refusal } from './refusal.js'
import { answerTo } from './sender.js'
import type { SentWrite } from './task-state.js'

/** Tells a retry from a write that the task asks for once more. */
export class Repeats {
  readonly #parts: GuardParts
  /** By each write's actor and digest. It is not in the journal, since a digest of a password can be guessed. */
  readonly #secrets = new Map<string, string | undefined>()

  constructor(parts: GuardParts) {
    this.#parts = parts
  }

  sending({ digest, secretsDigest }: AskedWrite, actor: string): void {
    this.#secrets.set(`${actor} ${digest}`, secretsDigest)
  }

  /** What a repeat gets, or undefined for a write that is none. `entry` is the open one that it would meet. */
  answer(asked: AskedWrite, actor: string, entry: number | undefined): Answer | Refusal | undefined {
    const same = [...this.#parts.state.writes.values()].filter(({ digest }) => digest === asked.digest)
    const first = same.findLast((one) => one.actor === actor)
    if (!first) return undefined
    const isUnused = entry !== undefined && same.every((one) => one.entry !== entry)
    if (isUnused && this.#asksAgain(entry, first, asked.route.contract)) return undefined
    const refusal = (more: string): Refusal => ({
      code: 'repeat',
      reason: `it repeats a write that has landed${more}`,
    })
    if (first.isOverwritten) return refusal(', and that a later write has changed since')
    const secrets = this.#secrets.get(`${actor} ${asked.digest}`)
    if (first.landing && first.hasSecrets && secrets === undefined)
      return refusal(', and since the restart it is not known with which password or token')
    if (first.landing && secrets !== asked.secretsDigest) return refusal(' with another password or token')
    return answerTo(first) ?? refusal('')
  }

  /** The operator may ask for the same write twice, by an entry for each. An entry that only has room for it does not ask. */
  #asksAgain(entry: number, { landing, isOverwritten = false }: SentWrite, contract: Contract): boolean {
    const { min, free } = this.#parts.task!.entries[entry]!
    const isExact = min > 0 && free.every((name) => contract.accounts.notStored.includes(name))
    return landing !== undefined && (isOverwritten || (isExact && addsUp(contract)))
  }
}

/** Whether a second such write would move a record again. An edit or a removal that still stands cannot be made twice. */
function addsUp({ effects }: Contract): boolean {
  return effects.some(
    (effect) =>
      !['record_updated', 'record_deleted'].includes(effect.kind) ||
      termsOf(effect).some(({ is }) => is === 'step'),
  )
}
