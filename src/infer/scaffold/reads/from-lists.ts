import type { Contract } from '../../../contract/contract.js'
import { cell, itemsOf, type Row, textOf, withoutFields } from '../../../model/value.js'
import { emptyPeriod, type SurfaceImages } from '../../../model/observation.js'
import type { ProofRead } from '../../../prove/proof.js'
import type { DraftRule } from '../draft.js'
import { type Demonstration, targetOf, type WriteRequest } from '../find-save.js'
import { noProposal, type UnprovedCheck } from '../proposal.js'
import { allFields } from '../sent-values.js'
import type { WriteKind } from '../write-kind.js'
import { isProse } from './bind-fields.js'
import { chooseLists } from './choose-lists.js'
import { type Found, hasIds } from './find-record.js'
import type { ListRead, ListAroundSave } from './list-read.js'
import { windowOf } from './app-fields.js'
import { partAccounts } from './part-accounts.js'
import { type RecordRule, recordRules } from './record-rules.js'
import { lostReplies } from './recorded-lists.js'
import { partsOf } from './save-parts.js'
import { shownBy } from './shown-fields.js'
import { guardEffect, twinEffect } from './surface-effects.js'

interface Surface {
  readonly name: string
  readonly section: Readonly<Record<string, unknown>>
  readonly sightings: readonly ListAroundSave[]
  readonly effect?: DraftRule | undefined
  readonly read: ProofRead
}

/** The check of REST, FHIR and `sql` reads. `beside` is the database's part of it, which answers for the params. */
export function proposeFromLists(
  demonstrations: readonly Demonstration[],
  kind: WriteKind,
  lists: readonly ListRead[],
  beside?: UnprovedCheck,
): UnprovedCheck {
  const url = demonstrations[0]?.save?.exchange.url ?? ''
  const declares = kind.params.some(({ declared }) => declared)
  const params = kind.params.filter(({ isKey }) => !(isKey && declares))
  const parts = partsOf(demonstrations, { ...kind, params })
  const choice = chooseLists(lists, parts, URL.canParse(url) ? new URL(url).origin : undefined)
  const found = choice.records.flat()
  const chosen = [...new Set([...found.map(({ list }) => list), ...choice.guards])]
  const problemsOf = (some: readonly ListRead[]): string[] =>
    some.flatMap(({ name, problem }) => (problem ? [`the read ${name} failed: ${problem}`] : []))
  if (found.length === 0) {
    const readProblems = problemsOf(lists.filter(({ reviewed }) => reviewed))
    return { ...noProposal({ kind: 'surfaces' }, []), readProblems, notes: lostReplies(demonstrations) }
  }

  const rules = [...(beside?.effects ?? []), ...(beside?.related ?? [])]
  const taken = rules.flatMap(({ keys }) => [String(keys.name), String(keys.table)])
  const names = uniqueNames(chosen, taken)
  const windows = demonstrations.map(windowOf)
  const records = recordRules(choice.records, (list) => names[chosen.indexOf(list)] ?? '', windows)
  const surfaces = chosen.flatMap((list, at) =>
    surfacesOf(
      list,
      names[at] ?? '',
      records.filter((record) => record.found.list === list),
    ),
  )
  const accounts = partAccounts(
    kind,
    parts,
    choice.records.map(([best]) => best),
  )
  const used = new Set([
    ...found.flatMap(({ bindings }) => bindings.map(({ param }) => param.name)),
    ...chosen.flatMap(({ scope }) => scope),
  ])
  const isResource = found.some(({ part }) => part.resource)
  const unread = params.filter(({ name, after }) => !beside && after === undefined && !used.has(name))
  const owed = unread.filter((param) =>
    param.declared ? param.carrier !== undefined : !isResource && isProse(param),
  )
  return {
    ...noProposal(
      {
        kind: 'surfaces',
        surfaces: Object.fromEntries(surfaces.map(({ name, section }) => [name, section])),
      },
      [],
    ),
    effects: [...records, ...surfaces.flatMap(({ effect }) => effect ?? [])],
    params: Object.fromEntries([...used].map((name) => [name, name])),
    pinned: Object.fromEntries(
      accounts.ties.map(({ name, to, prefix }) => [
        name,
        prefix ? { template: [prefix, { param: to }] } : { param: to },
      ]),
    ),
    notStored: accounts.notStored,
    storedSigns: Object.fromEntries(
      unread.map(({ name }) => [name, 'a read may show it in another form, or not at all']),
    ),
    misses: [
      ...choice.misses,
      ...accounts.misses,
      ...records.flatMap(({ misses }) => misses),
      ...owed.map(({ name }) => `partial: the save sent ${name}, and no read shows it in a field of its own`),
    ],
    reads: surfaces.map(({ read }) => read),
    uncovered: demonstrations.flatMap(({ recording, others }, at) =>
      others
        .filter((write) => !isCovered(write, found.slice(1), at))
        .map((write) => targetOf(write, recording)),
    ),
    readProblems: problemsOf(chosen),
    notes: [...choice.notes, ...records.flatMap(({ notes }) => notes)],
    evidence: (contract) =>
      windows.map(({ openedAt, closedAt }, at) => {
        const images = surfaces.map((surface) => [surface.name, imagesOf(contract, surface, at)])
        return {
          observation: {
            periods: [emptyPeriod(openedAt, closedAt)],
            reads: {},
            surfaces: [Object.fromEntries(images)],
          },
        }
      }),
  }
}

/** Two lists may have the same name, so each gets a unique one. */
function uniqueNames(lists: readonly ListRead[], taken: readonly string[]): string[] {
  const used = new Set(taken)
  return lists.map(({ name }) => {
    let own = name
    for (let number = 2; used.has(own) || used.has(`${own}_content`); number++) own = `${name}_${number}`
    used.add(own).add(`${own}_content`)
    return own
  })
}

function surfacesOf(list: ListRead, name: string, records: readonly RecordRule[]): Surface[] {
  const fields = [...new Set(records.flatMap((record) => record.fields))]
  const section = list.section(fields)
  const sightings =
    records.length > 0 ? list.sightings.map((one, at) => beforeAll(one, records, at)) : list.sightings
  const baseline = list.sightings.every(({ before }) => before) ? 'recorded' : 'derived'
  const read: ProofRead = {
    surface: name,
    source: list.source,
    role: records.length > 0 ? 'record' : 'guard',
    checked_fields: fields,
    baseline,
  }
  const own = { name, section, sightings, effect: records.length > 0 ? undefined : guardEffect(name), read }
  if (!hasIds(sightings.flatMap(({ before = [], after }) => [...before, ...after]))) return [own]
  const twin = `${name}.content`
  // Without ids, an edit or a removal looks like a loss, so that only the frame guards their twin.
  const effect = records.every(({ found }) => found.change === 'added')
    ? twinEffect(`${name}_content`, twin)
    : undefined
  const dropped = [...((section.records_drop_fields as string[] | undefined) ?? []), 'id']
  return [
    own,
    {
      name: twin,
      section: { ...section, records_drop_fields: dropped },
      sightings,
      effect,
      read: { ...read, surface: twin, role: 'content', checked_fields: [] },
    },
  ]
}

/** Where the list was not seen before the save, each record says how to undo its own part of it. */
function beforeAll(sighting: ListAroundSave, records: readonly RecordRule[], at: number): ListAroundSave {
  if (sighting.before) return sighting
  const derived = records.map(({ found }) => found.sightings[at]?.before ?? [])
  const kept = sighting.after.filter((row) => derived.every((rows) => rows.includes(row)))
  const replaced = derived.flat().filter((row) => !sighting.after.includes(row))
  return { ...sighting, before: [...kept, ...replaced] }
}

/** The records as the loaded check's own read would give them. */
function imagesOf({ surfaces }: Contract, { name, sightings }: Surface, at: number): SurfaceImages {
  const surface = cell(surfaces, name)
  const paths = surface?.kind === 'fhir' && surface.flatten ? Object.keys(surface.fieldPaths) : undefined
  const shown = (rows: readonly Row[]): Row[] =>
    withoutFields(paths ? rows.map((row) => shownBy(paths, row)) : rows, surface?.dropFields ?? [])
  const { after, before = after } = sightings[at] as ListAroundSave
  return { before: { rows: shown(before) }, after: { rows: shown(after) } }
}

/** Another request is covered if a further effect's record holds every value that it sent. */
function isCovered({ request }: WriteRequest, further: readonly Found[], at: number): boolean {
  const sent = allFields(request)
    .flatMap(({ value }) => itemsOf(value))
    .map((value) => textOf(value ?? ''))
  return further.some(({ moves, bindings }) => {
    const record = moves[at]?.after ?? moves[at]?.before
    const checked = bindings.map(({ field }) => textOf(cell(record, field) ?? ''))
    return sent.length > 0 && sent.every((text) => checked.includes(text))
  })
}
