import { isJsonObject, toRow } from '../../../model/json.js'
import { type Row, rowFingerprint } from '../../../model/value.js'
import type { RecordedExchange, Recording } from '../../../recording/recording.js'
import type { Demonstration } from '../find-save.js'
import { looksLikeId } from '../sent-values.js'
import type { WriteKind } from '../write-kind.js'
import type { ListRead, ListAroundSave } from './list-read.js'
import { type Address, addressOf, paramsOf, pinnedBy } from './read-address.js'
import { addressProblem, fhirSection, restSection } from './read-sections.js'
import { listsIn, type ReplyList } from './reply-lists.js'

interface Seen extends ReplyList {
  readonly address: Address
  readonly exchange: RecordedExchange
}

/** The lists that every recording fetched after its save. The order of requests decides, not the events' times. */
export function recordedLists(demonstrations: readonly Demonstration[], kind: WriteKind): ListRead[] {
  const seen = demonstrations.map((demonstration, at) => listsAround(demonstration, kind, at))
  return [...(seen[0]?.after ?? [])].flatMap(([signature, first]): ListRead[] => {
    const pairs = seen.flatMap(({ before, after }) => {
      const later = after.get(signature)
      return later ? [{ earlier: before.get(signature), later }] : []
    })
    if (pairs.length < seen.length) return []
    const { address, key, exchange } = first
    const sightings = pairs.map(({ earlier, later }, at): ListAroundSave => {
      // A record that moves from one page of a list to another would seem to be lost.
      if (earlier && !earlier.paged && !later.paged) return { before: earlier.rows, after: later.rows }
      const observed = sorOf(demonstrations[at]?.recording)
      return {
        before: observed && sameRows(observed.after, later.rows) ? observed.before : undefined,
        after: later.rows,
      }
    })
    const isFhir = key === undefined
    const isNested = pairs.some(({ earlier, later }) => earlier?.isNested || later.isNested)
    return [
      {
        name: nameOf(address, key),
        source: isFhir ? 'fhir' : 'rest',
        resourceType: first.resourceType,
        section: (fields) =>
          isFhir
            ? fhirSection(address, exchange.auth, fields)
            : restSection(address, { ...first, isNested }, exchange.auth),
        sightings,
        scope: paramsOf(address),
        pinned: pinnedBy(address),
        problem:
          addressProblem(address, isFhir, exchange.auth) ??
          pairs.find(({ later }) => later.problem)?.later.problem,
        address: JSON.stringify(address),
      },
    ]
  })
}

/** Says so where a reply that might have been the list is missing from its recording. */
export function lostReplies(demonstrations: readonly Demonstration[]): string[] {
  const isLost = demonstrations.some(({ recording }) =>
    successfulGets(recording).some(
      ({ response_truncated: cut, response_type: type }) => cut && /json/.test(type ?? ''),
    ),
  )
  return isLost
    ? [
        'a JSON reply was not recorded: it was too long, cut off, or compressed in a way that is not supported',
      ]
    : []
}

export function successfulGets({ exchanges }: Recording): RecordedExchange[] {
  return exchanges.filter(
    ({ method, status, url }) => method === 'GET' && status === 200 && URL.canParse(url),
  )
}

/** The last reply for each list before the first write, and after the save. */
function listsAround({ recording, save, others }: Demonstration, kind: WriteKind, at: number) {
  const [before, after] = [new Map<string, Seen>(), new Map<string, Seen>()]
  if (!save) return { before, after }
  const firstWrite = Math.min(...[save, ...others].map(({ exchange }) => exchange.seq))
  for (const exchange of successfulGets(recording)) {
    const side = exchange.seq > save.exchange.seq ? after : exchange.seq < firstWrite ? before : undefined
    const sent = addressOf(new URL(exchange.url), kind.params, at)
    for (const list of side ? listsIn(exchange) : []) {
      // A FHIR request names its resource's type too, which is no value of the save.
      const type = list.resourceType
      const address = !type
        ? sent
        : {
            ...sent,
            path: sent.path.filter(({ text, param }) => text !== '' || param).with(-1, { text: type }),
          }
      side?.set(JSON.stringify([address, list.key]), { ...list, address, exchange })
    }
  }
  return { before, after }
}

function nameOf({ path }: Address, key: string | null | undefined): string {
  const words = path.filter(({ text, param }) => param === undefined && text !== '' && !looksLikeId(text))
  const last = key?.split('.').at(-1) ?? ''
  const name = /^(|data|items|results?|value|entries|rows|content|list)$/.test(last)
    ? words.at(-1)?.text
    : last
  return (name ?? 'records').replace(/\.\w+$/, '').replace(/\W+/g, '_')
}

/** The records that OpenAdapt's recorder noted before its first event and after its last. */
export function sorOf(recording: Recording | undefined): Required<ListAroundSave> | undefined {
  const rowsOf = (data: unknown): Row[] | undefined =>
    Array.isArray(data) ? data.filter(isJsonObject).map(toRow) : undefined
  const noted = (recording?.events ?? []).flatMap((event) => [
    rowsOf(event.sor_before),
    rowsOf(event.sor_after),
  ])
  const lists = noted.filter((rows) => rows !== undefined)
  const [before, after] = [lists[0], lists.at(-1)]
  return before && after && lists.length > 1 ? { before, after } : undefined
}

export function sameRows(a: readonly Row[] | undefined, b: readonly Row[]): boolean {
  const spelled = (rows: readonly Row[] = []): string => rows.map(rowFingerprint).sort().join()
  return spelled(a) === spelled(b)
}
