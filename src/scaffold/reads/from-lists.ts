import type { Contract } from '../../contract/contract.js'
import { withoutFields } from '../../judge/faults/observe.js'
import { emptyPeriod, type SurfaceImages } from '../../model/observation.js'
import { cell, type Row, textOf } from '../../model/value.js'
import type { ProofRead } from '../../report/scaffold-proof.js'
import type { DraftRule } from '../draft.js'
import { type Demonstration, targetOf, type WriteRequest } from '../find-save.js'
import { noProposal, type Proposal } from '../proposal.js'
import { allFields } from '../sent-values.js'
import { itemsOf } from '../../model/value.js'
import type { WriteKind } from '../write-kind.js'
import { isProse } from './bind-fields.js'
import { chooseLists } from './choose-lists.js'
import { type Found, hasIds } from './find-record.js'
import type { ListRead, Sighting } from './list-read.js'
import { guardEffect, recordEffect, twinEffect } from './surface-effects.js'

interface Surface {
  readonly name: string
  readonly section: Readonly<Record<string, unknown>>
  readonly sightings: readonly Sighting[]
  readonly effect?: DraftRule | undefined
  readonly read: ProofRead
}

/** The check of REST, FHIR and `sql` reads. `beside` is the database's part of it, which answers for the params. */
export function proposeFromLists(
  demonstrations: readonly Demonstration[],
  kind: WriteKind,
  lists: readonly ListRead[],
  beside?: Proposal,
): Proposal {
  const url = demonstrations[0]?.save?.exchange.url ?? ''
  const declares = kind.params.some(({ declared }) => declared)
  const params = kind.params.filter(({ isKey }) => !(isKey && declares))
  const choice = chooseLists(lists, { ...kind, params }, URL.canParse(url) ? new URL(url).origin : undefined)
  const chosen = [...choice.records.map(({ list }) => list), ...choice.guards]
  const problemsOf = (some: readonly ListRead[]): string[] =>
    some.flatMap(({ name, problem }) => (problem ? [`the read ${name} failed: ${problem}`] : []))
  if (choice.records.length === 0) {
    const readProblems = problemsOf(lists.filter(({ reviewed }) => reviewed))
    return { ...noProposal({ kind: 'surfaces' }, []), readProblems }
  }

  const rules = [...(beside?.effects ?? []), ...(beside?.related ?? [])]
  const taken = rules.flatMap(({ keys }) => [String(keys.name), String(keys.table)])
  const names = uniqueNames(chosen, taken)
  const records = choice.records.map((found, at) => ({
    found,
    ...recordEffect(found, names[at] ?? '', kind),
  }))
  const surfaces = chosen.flatMap((list, at) => surfacesOf(list, names[at] ?? '', records[at]))
  const used = new Set([
    ...choice.records.flatMap(({ bindings }) => bindings.map(({ param }) => param.name)),
    ...chosen.flatMap(({ scope }) => scope),
  ])
  const unread = params.filter(({ name, after }) => !beside && after === undefined && !used.has(name))
  const owed = unread.filter((param) => (param.declared ? param.carrier !== undefined : isProse(param)))
  return {
    ...noProposal(
      {
        kind: 'surfaces',
        surfaces: Object.fromEntries(surfaces.map(({ name, section }) => [name, section])),
      },
      [],
    ),
    effects: surfaces.flatMap(({ effect }) => effect ?? []),
    params: Object.fromEntries([...used].map((name) => [name, name])),
    unchecked: unread
      .filter((param) => !owed.includes(param))
      .map(({ name }) => `the param ${name} is not read back`),
    misses: [
      ...choice.misses,
      ...records.flatMap(({ misses }) => misses),
      ...owed.map(({ name }) => `partial: the save sent ${name}, and no read shows it in a field of its own`),
    ],
    reads: surfaces.map(({ read }) => read),
    uncovered: demonstrations.flatMap(({ recording, others }, at) =>
      others
        .filter((write) => !isCovered(write, choice.records.slice(1), at))
        .map((write) => targetOf(write, recording)),
    ),
    readProblems: problemsOf(chosen),
    notes: [...choice.notes, ...records.flatMap(({ notes }) => notes)],
    evidence: (contract) =>
      demonstrations.map((_, at) => {
        const images = surfaces.map((surface) => [surface.name, imagesOf(contract, surface, at)])
        return {
          observation: { periods: [emptyPeriod(0, 0)], reads: {}, surfaces: [Object.fromEntries(images)] },
        }
      }),
  }
}

/** Two lists may go by one name, and neither may be lost to the other. */
function uniqueNames(lists: readonly ListRead[], taken: readonly string[]): string[] {
  const used = new Set(taken)
  return lists.map(({ name }) => {
    let own = name
    for (let number = 2; used.has(own) || used.has(`${own}_content`); number++) own = `${name}_${number}`
    used.add(own).add(`${own}_content`)
    return own
  })
}

function surfacesOf(
  list: ListRead,
  name: string,
  record: (ReturnType<typeof recordEffect> & { found: Found }) | undefined,
): Surface[] {
  const fields = record?.fields ?? []
  const section = list.section(fields)
  const sightings = record?.found.sightings ?? list.sightings
  const baseline = list.sightings.every(({ before }) => before) ? 'recorded' : 'derived'
  const read: ProofRead = {
    surface: name,
    source: list.source,
    role: record ? 'record' : 'guard',
    checked_fields: fields,
    baseline,
  }
  const own = { name, section, sightings, effect: record ?? guardEffect(name), read }
  if (!hasIds(sightings.flatMap(({ before = [], after }) => [...before, ...after]))) return [own]
  const twin = `${name}.content`
  // Without ids, an edit or a removal looks like a loss, so that only the frame guards their twin.
  const effect =
    (record?.found.change ?? 'added') === 'added' ? twinEffect(`${name}_content`, twin) : undefined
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

/** The records as the loaded check's own read would give them. */
function imagesOf({ surfaces }: Contract, { name, sightings }: Surface, at: number): SurfaceImages {
  const surface = cell(surfaces, name)
  const shown = (rows: readonly Row[]): Row[] => {
    const all = surface?.kind === 'fhir' ? [...new Set(rows.flatMap(Object.keys))] : []
    const unread = all.filter(
      (field) => surface?.kind === 'fhir' && !Object.hasOwn(surface.fieldPaths, field),
    )
    return withoutFields(rows, [...unread, ...(surface?.dropFields ?? [])])
  }
  const { after, before = after } = sightings[at] as Sighting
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
