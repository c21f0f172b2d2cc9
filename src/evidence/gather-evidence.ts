import type { Write } from '../judge/write.js'
import { attempt, Indeterminate } from '../judge/indeterminate.js'
import { surfaceStore } from '../judge/surface-store.js'
import { mergeAll, rowIdentity } from '../model/merge-periods.js'
import type { Observation, Period } from '../model/observation.js'
import { leavesOf } from '../model/request.js'
import { isCredential } from '../model/secret-names.js'
import { itemsOf, type Params } from '../model/value.js'
import type { Conclusion } from '../monitor/pending-write.js'
import type { Exchange } from '../proxy/exchange.js'
import { capturedExchange, recordedExchanges } from '../recording/recorded-exchange.js'
import type { RecordedExchange } from '../recording/recording.js'
import { requestOf } from '../recording/request-of.js'
import { Secrets } from '../masking/secrets.js'
import { BRIEF, FULL, paramsWithin, rowsWithin } from './bounds.js'
import { type Comparison, compareRows } from './compare-rows.js'
import { EvidenceMask } from './mask-evidence.js'
import type { MovedRow, WriteEvidence } from './write-evidence.js'

/** What a gateway knows of a write once it has its verdict. */
export interface JudgedWrite
  extends Pick<
    WriteEvidence,
    'id' | 'at' | 'kind' | 'checkFile' | 'verdict' | 'causes' | 'actor' | 'requests'
  > {
  /** Absent where it could not be put to the judge. */
  readonly write: Write | undefined
  readonly conclusion: Omit<Conclusion, 'judgment'>
  /** The HTTP requests that it was made of, if any, and the app's address. */
  readonly http?: { readonly exchanges: readonly Exchange[]; readonly upstream: string }
}

/** Beyond this, the transactions that are nobody's are not listed one by one. */
const MAX_UNOWNED = 100

/**
 * A stop keeps its rows whole, with what the check made of each. A confirmed write keeps a few rows as they moved, which
 * costs far less, and so does a stop if the gateway `isHurried`.
 */
export async function gatherEvidence(judged: JudgedWrite, isHurried = false): Promise<WriteEvidence> {
  const { write, conclusion, http: _http, requests, ...head } = judged
  const isStop = head.verdict !== 'CONFIRMED'
  const isFull = isStop && !isHurried
  const bounds = isFull ? FULL : BRIEF
  const secrets = secretsOf(judged)
  const exchanges = isFull || !write ? await exchangesOf(judged, secrets) : []
  const coverage = coverageOf(conclusion)
  const { rows: all, missing, period, unlisted } = await rowsOf(judged, isFull, coverage === 'shared')
  const listed = rowsWithin(all, { ...bounds, chars: Infinity })
  const names = new Set([...listed, ...missing].map(({ table }) => table))
  const tables = period?.tables.filter(({ name }) => names.has(name)) ?? []
  const mask = new EvidenceMask(tables, listed, secrets, bounds.valueChars)
  const rows = rowsWithin(
    listed.map((row) => mask.moved(row)),
    bounds,
  )
  return {
    requests: requests.map((request) => ({ ...request, path: mask.text(request.path) })),
    ...head,
    sent: paramsWithin(mask.params(write ? sentBy(write) : await fieldsOf(exchanges)), bounds),
    rows,
    rowsLeftOut: all.length - rows.length + unlisted,
    coverage,
    ...(isStop && {
      stop: {
        missing: missing.map((row) => mask.missing(row)),
        period: period && withoutRows({ ...period, tables }),
        exchanges: period && JSON.stringify(exchanges).length <= bounds.chars ? exchanges : [],
        ...(!conclusion.transactions && { isUnlogged: true }),
        ...(period && isHurried && { isUncompared: true }),
      },
    }),
  }
}

async function rowsOf(
  { write, conclusion }: JudgedWrite,
  isFull: boolean,
  isShared: boolean,
): Promise<Comparison & { period?: Period; unlisted: number }> {
  if (!write || !conclusion.observation) return { rows: [], missing: [], unlisted: 0 }
  const { periods } = conclusion.observation
  // A window that many writes share holds all their rows, and adding those up for each write would be most of the work.
  const [first] = periods as [Period]
  const period =
    isShared && !isFull ? { ...first, changes: first.changes.slice(0, BRIEF.rows) } : mergeAll(periods)
  const skipped =
    isShared && !isFull ? sumOf(periods, ({ changes }) => changes.length) - period.changes.length : 0
  const observation = { ...conclusion.observation, periods: [period] }
  const { rows, missing } = isFull
    ? await compareRows(write, observation, conclusion.snapshot)
    : { rows: movedRows(write, observation), missing: [] }
  const unlisted =
    skipped + sumOf(period.overflow, ({ added, changed, removed }) => added + changed + removed)
  return { rows: withUnowned(rows, conclusion), missing, period, unlisted }
}

function sumOf<T>(items: readonly T[], count: (item: T) => number): number {
  return items.reduce((sum, item) => sum + count(item), 0)
}

function secretsOf({ write, http }: JudgedWrite): Secrets {
  const secrets = new Secrets()
  for (const { headers } of http?.exchanges ?? []) secrets.addHeaders(headers)
  for (const [name, param] of Object.entries(write?.params ?? {}))
    if (typeof param === 'string' && isCredential(name, param)) secrets.add(param)
  // The credentials that are no param are known only as sent values that no param holds.
  if (!write?.credentials?.length) return secrets
  const open = new Set(Object.values(write.params).flatMap(itemsOf))
  for (const value of write.sent ?? []) if (typeof value === 'string' && !open.has(value)) secrets.add(value)
  return secrets
}

async function exchangesOf({ http, at }: JudgedWrite, secrets: Secrets): Promise<RecordedExchange[]> {
  const captured = (http?.exchanges ?? []).map((one) => capturedExchange(one, Date.parse(at), http?.upstream))
  return recordedExchanges(await Promise.all(captured), secrets)
}

function sentBy({ params, unsent = [] }: Write): Params {
  return Object.fromEntries(Object.entries(params).filter(([name]) => !unsent.includes(name)))
}

async function fieldsOf([first]: readonly RecordedExchange[]): Promise<Params> {
  if (!first) return {}
  const { query, body } = await requestOf(first)
  return { ...query, ...leavesOf(body) }
}

function movedRows({ contract }: Write, { periods, surfaces }: Observation): MovedRow[] {
  const records = Object.entries(surfaces[0] ?? {}).flatMap(([name, images]) => {
    const store = attempt(() => surfaceStore(contract, name, images, 0))
    return store instanceof Indeterminate ? [] : store.moved({ first: 0, last: 0 })
  })
  return [...periods[0]!.changes, ...records.map(({ change }) => ({ ...change, isSurface: true as const }))]
}

/** A transaction that is nobody's may be why the write was stopped, whether or not it was judged as the write's. */
function withUnowned(
  rows: readonly MovedRow[],
  { transactions }: JudgedWrite['conclusion'],
): readonly MovedRow[] {
  const changes = transactions?.unowned.slice(0, MAX_UNOWNED).flatMap((commit) => commit.changes) ?? []
  if (changes.length === 0) return rows
  const [unowned, judged] = [new Set(changes.map(rowIdentity)), new Set(rows.map(rowIdentity))]
  return [...rows, ...changes.filter((change) => !judged.has(rowIdentity(change)))].map((row) =>
    unowned.has(rowIdentity(row)) ? { ...row, isUnowned: true } : row,
  )
}

function coverageOf({
  observation,
  overlapped,
  transactions,
}: JudgedWrite['conclusion']): WriteEvidence['coverage'] {
  if (!observation) return 'none'
  const { periods } = observation
  const isShared = transactions
    ? transactions.own.some(({ isMerged }) => isMerged) || transactions.unowned.length > MAX_UNOWNED
    : overlapped || periods.some(({ unjudgedWrites }) => unjudgedWrites)
  if (isShared) return 'shared'
  const hasGap = ({ gaps, changes }: Period): boolean =>
    gaps.length > 0 || changes.some(({ uncompared }) => uncompared)
  return periods.some(hasGap) ? 'partial' : 'own'
}

function withoutRows({
  changes: _changes,
  transactions: _transactions,
  ...rest
}: Period): Omit<Period, 'changes'> {
  return rest
}
