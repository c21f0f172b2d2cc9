import type { Row } from '../../model/value.js'
import { judgeEffects } from '../../judge/effects/judge-effects.js'
import { rulesOf, selectorsOf } from '../../contract/inputs.js'
import type { LedgerEntry } from '../../judge/ledger.js'
import { applyRules } from '../../judge/related/apply-rules.js'
import { hasField, identityField } from '../../judge/surface-store.js'
import { Tables } from '../../judge/tables.js'
import { WriteContext } from '../../judge/write-context.js'
import type { BeforeSnapshot, OwnedMove, FaultTarget, FaultContext, Subject } from './fault.js'
import { fullestView } from './observe.js'

/** Takes a CONFIRMED write apart: which row is the record, and which rule explains each of the others. */
export function faultContextOf(subject: Subject, snapshot: BeforeSnapshot): FaultContext {
  const { write, observation } = subject
  const { contract } = write
  const tables = new Tables(observation)
  const judged = WriteContext.forAll([write], observation, tables)[0] as WriteContext
  for (const { effect, shares } of judgeEffects(judged)) judged.claim('effect', effect.name, shares)
  judged.effectsHeld = true
  applyRules(judged)

  const rules = rulesOf(contract)
  const owned = (place: FaultTarget, { change, claims }: LedgerEntry): OwnedMove => {
    const owners = claims.flatMap(({ name }) => rules.filter((rule) => rule.name === name))
    return { place, change, rule: owners[0], terms: Object.assign({}, ...owners.flatMap(selectorsOf)) }
  }
  const places: FaultTarget[] = []
  const moves: OwnedMove[] = []
  for (const name of Object.keys(contract.surfaces)) {
    if (fullestView(contract, name) !== name) continue
    const store = judged.surface(name)
    const before = store.rows('before', judged.span, {})
    const field = identityField(contract, name)
    const records = [...before, ...store.rows('after', judged.span, {})]
    const key = records.every((record) => hasField(record, field)) ? [field] : []
    const place = { name, label: store.label, key, rows: () => before }
    places.push(place)
    moves.push(...store.moved(judged.span).map((entry) => owned(place, entry)))
  }
  for (const table of contract.database ? (observation.periods[0]?.tables ?? []) : []) {
    const { name, key } = table
    let rows: readonly Row[] | undefined
    const place = { name, label: name, table, key, rows: () => (rows ??= snapshot.rowsOf(name)) }
    places.push(place)
    moves.push(...tables.entriesOf(name).map((entry) => owned(place, entry)))
  }
  return { ...subject, snapshot, places, moves }
}
