import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import type { Contract } from '../../contract/contract.js'
import { rulesOf } from '../../contract/inputs.js'
import { parseContract } from '../../contract/parse-contract.js'
import { readYaml } from '../../contract/yaml-document.js'
import { readBytes, readText } from '../../files/read-text.js'
import { digestOf } from '../../model/digest.js'
import { InputError } from '../../model/errors.js'
import { sortedJson } from '../../model/json.js'
import { withoutVariables } from '../scaffold/scaffold-yaml.js'
import { type ApprovedOthers, mergeOthers } from './merge-others.js'
import { neverApplies } from './named-columns.js'
import type { ListedExcuse, ListedKind } from './read-proposal.js'
import { keeping } from './readings.js'
import type { Replacement } from './replace-together.js'
import { spliceLearned } from './splice-learned.js'
import { spliceReadings } from './splice-readings.js'
import { freeColumns } from './warnings.js'
import { identityOf, includes, spelled, written } from './written-excuse.js'

export interface Amendment {
  readonly file: string
  readonly ids: readonly string[]
  /** The ids of the approved rules for other writers, if it can hold them. */
  readonly others: readonly string[]
  /** The ids of the approved readings. */
  readonly readings: readonly string[]
  /** Those that are new, and whose columns this contract names itself. */
  readonly idle: readonly string[]
  /** The columns that its new excuses let take any value, as `TABLE.COLUMN`. */
  readonly free: readonly { readonly id: string; readonly column: string }[]
  /** Absent where the contract holds all of that already. */
  readonly replacement?: Replacement
}

interface Decision {
  readonly digest: string
  readonly by: string
  readonly at: string
  readonly reject: readonly string[]
  readonly others: ApprovedOthers
}

/** The contract with the excuses of the kinds that use it and the other writers, loaded once to be sure. It writes nothing. */
export async function amendContract(
  file: string,
  kinds: readonly ListedKind[],
  decision: Decision,
): Promise<Amendment> {
  const before = await readBytes(file, 'contract')
  const text = await readText(file, 'contract')
  const contract = parseContract(text, { file, env: process.env })
  for (const kind of kinds) requireSameRules(contract, kind)
  const listed = kinds.flatMap(({ excuses }) => excuses)
  const held = contract.learned?.excuses.map(written) ?? []
  const kept = keptExcuses(listed, held.map(identityOf), decision.reject)
  const shown = listed.map(identityOf)
  const lost = held.find(
    (excuse) => !shown.includes(identityOf(excuse)) && !kept.some((one) => includes(one, excuse)),
  )
  if (lost) {
    const problem = `it holds an excuse on ${lost.table} that is not among those to approve, and would be lost`
    const hint =
      'Run "learn propose --config" again, which carries it over. Approve kinds that share a contract together.'
    throw new InputError('contract-changed', problem, hint, { file })
  }
  const ids = kept.map(({ id }) => id)
  const added = kept.filter((one) => !held.map(identityOf).includes(identityOf(one)))
  const idle = added.filter((one) => neverApplies([contract], one)).map(({ id }) => id)
  const free = added.flatMap((one) => freeOf(one).map((column) => ({ id: one.id, column })))
  const identities = kept.map(identityOf)
  const isSame = identities.toSorted().join() === held.map(identityOf).sort().join()
  const approved = contract.database ? decision.others : { authors: [], background: [] }
  const others = mergeOthers(contract.others, approved)
  const otherIds = [...approved.authors, ...approved.background].map(({ id }) => id)
  const readings = kinds.flatMap((kind) => kind.readings).filter(({ id }) => !decision.reject.includes(id))
  const amendment = { file, ids, others: otherIds, readings: readings.map(({ id }) => id), idle, free }
  if (isSame && !others && readings.length === 0) return amendment

  const signed = (keys: object): object =>
    withoutVariables({
      ...keys,
      proposal_sha256: decision.digest,
      approved_by: decision.by,
      approved_at: decision.at,
    })
  const settled = withReadingsSettled(text, contract, readings)
  let amended = isSame ? settled : spliceLearned(settled, signed({ excuses: kept.map(spelled) }))
  if (others) amended = spliceLearned(amended, signed(others), 'others')
  requireOnlyLearnedChanged(
    file,
    settled,
    amended,
    isSame ? held.map(identityOf) : identities,
    others && approved,
  )
  return { ...amendment, replacement: { file, before, after: encodedLike(before, amended) } }
}

/** The text with the readings that held in place of their `agree`. It must load as just that. */
function withReadingsSettled(text: string, contract: Contract, readings: ListedKind['readings']): string {
  const { file } = contract
  const settled = readings.reduce((so, one) => spliceReadings(so, contract, one), text)
  const columnsOf = (one: Contract): string =>
    digestOf(rulesOf(one).map((rule) => ('columns' in rule ? rule.columns : {})))
  const loaded = settled === text ? contract : parseContract(settled, { file, env: process.env })
  if (columnsOf(loaded) === columnsOf(keeping(contract, readings))) return settled
  const hint = `Leave them out with ${readings.map(({ id }) => `--reject ${id}`).join(' ')}, and edit "agree" by hand. No contract was changed.`
  throw new InputError('contract-unfit', 'the readings cannot be settled in its text', hint, { file })
}

/** A proposal of release 0.1 does not list them. */
export function freeOf(excuse: ListedExcuse): string[] {
  return (excuse.free_columns ?? freeColumns(excuse)).map((column) => `${excuse.table}.${column}`)
}

function requireSameRules(contract: Contract, { contracts }: ListedKind): void {
  const known = contracts.flatMap(({ rules_sha256 }) => rules_sha256 ?? [])
  if (known.length === 0 || known.includes(contract.rulesDigest)) return
  const problem = 'its rules are not those under which the episodes were collected'
  const hint = 'Collect and propose again, or undo the edit.'
  throw new InputError('contract-changed', problem, hint, { file: contract.file })
}

function keptExcuses(
  listed: readonly ListedExcuse[],
  held: readonly string[],
  reject: readonly string[],
): ListedExcuse[] {
  // Carrying over must not bring back an excuse that a person has since taken out.
  const approved = listed.filter(
    (one) => !reject.includes(one.id) && (!one.carried_over || held.includes(identityOf(one))),
  )
  const kept = approved.filter(({ id }) => !approved.some(({ replaces }) => replaces.includes(id)))
  return [...new Map(kept.map((one) => [identityOf(one), one])).values()]
}

function requireOnlyLearnedChanged(
  file: string,
  text: string,
  amended: string,
  identities: readonly string[],
  added: ApprovedOthers | undefined,
): void {
  const rest = (yaml: string): string => {
    const data = readYaml(yaml, file).toExactData() as { frame?: object }
    return sortedJson({
      ...data,
      frame: { ...data.frame, learned: undefined, ...(added && { others: undefined }) },
    })
  }
  let cause = 'the rest of the file would read differently'
  try {
    const { learned, others } = parseContract(amended, { file, env: process.env })
    const found = learned?.excuses.map((excuse) => identityOf(written(excuse)))
    const holdsOthers = !added || !mergeOthers(others, added)
    if ((found ?? []).join() === identities.join() && holdsOthers && rest(amended) === rest(text)) return
  } catch (error) {
    if (!(error instanceof InputError)) throw error
    cause = error.message.replace(/^.*?:\d+: /, '')
  }
  const hint =
    'Leave the excuse out with --reject, or write "frame:" out as a plain mapping. No contract was changed.'
  throw new InputError('contract-unfit', `the excuses cannot be written into it: ${cause}`, hint, { file })
}

/** Keeps the file's encoding and its BOM. */
function encodedLike(original: Buffer, text: string): Buffer {
  const encoding = getBOMEncoding(original)
  const bytes = Buffer.from(
    encoding ? `\uFEFF${text}` : text,
    encoding?.startsWith('utf-16') ? 'utf16le' : 'utf8',
  )
  return encoding === 'utf-16be' ? bytes.swap16() : bytes
}
