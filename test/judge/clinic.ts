import { accountedParams } from '../../src/contract/inputs.js'
import { parsed } from '../support/parsed.js'
import { contract, judgeSteps, table } from '../support/timeline.js'

export const [C, R, U] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']
/** The spans of two writes sent back to back. */
export const [FIRST, SECOND] = [0, 1].map((first) => ({ first, last: 1 }))

export const tables = [
  table('note', { id: 'integer', patient_id: 'integer', body: 'text', state: 'text', made: 'integer' }),
  table('patient', { id: 'integer', code: 'text', notes: 'integer', seen: 'integer' }),
  table('log', { id: 'integer', note_id: 'integer', user_id: 'integer', at: 'integer' }),
  table('tag', { note_id: 'integer', name: 'text', made: 'integer' }),
]
export const seed = {
  note: [
    { id: 1, patient_id: 1, body: 'a', state: 'open' },
    { id: 2, patient_id: 2, body: 'b', state: 'open' },
  ],
  patient: ['ann', 'bob'].map((code, at) => ({ id: at + 1, code, notes: 1, seen: 5 })),
}

// Steps. A row is found by its id, or by its position if it has none.
const find = (rows, id) => rows.find((row, at) => (row.id ?? at) === id)
export const idle = () => {}
export const add =
  (name, ...added) =>
  (rows) =>
    void rows[name].push(...added.map((row) => ({ ...row })))
export const set = (name, id, values) => (rows) => void Object.assign(find(rows[name], id), values)
export const drop = (name, id) => (rows) =>
  void rows[name].splice(rows[name].indexOf(find(rows[name], id)), 1)
export const become =
  (name, ...now) =>
  (rows) =>
    void (rows[name] = now.map((row) => ({ ...row })))
/** What a source reports of the period besides its rows. */
export const reported = (extra) => () => extra
export const all =
  (...steps) =>
  (rows) =>
    Object.assign({}, ...steps.map((step) => step(rows)))

export const NEW_NOTE =
  '{kind: record_written, name: note, table: note, count_new_only: true, match: {body: c}}'
export const saveNote = add('note', { id: 3, body: 'c' })
export const REST = '{kind: rest, base_url: "http://localhost"}'

export const under = (effects, frame = '') => contract(`effects: [${effects}]\nframe: {${frame}}`)
export const reading = (effects, frame = '', verifier = REST) =>
  parsed(`verifier: ${verifier}\neffects: [${effects}]\nframe: {${frame}}`)
export const excusing = (...excuses) =>
  `learned: {excuses: [${excuses}], proposal_sha256: "sha256:${'0'.repeat(64)}", approved_by: test, approved_at: now}`

/** Judges one write by user 7, over one step or a list of them. `rows` replaces tables of the seed. */
export function lone(contract, steps, { rows, schema = tables, ...write } = {}) {
  return judgeSteps(schema, { ...seed, ...rows }, [{ contract, actor: '7', ...write }], ...[steps].flat())[0]
}

export function several(writes, steps, rows = {}) {
  const byUser = writes.map((write) => ({ actor: '7', ...write }))
  return judgeSteps(tables, { ...seed, ...rows }, byUser, ...[steps].flat())
}

export const backToBack = (first, second) => [
  { ...first, periods: FIRST },
  { ...second, periods: SECOND },
]

/** The verdict and its reasons. */
export const said = ({ verdict, reasons }) => [verdict, ...reasons].join(' | ')
export const verdictsOf = (judgments) => judgments.map(({ verdict }) => verdict)

/** What the last effect found, and what else stopped the write if that effect holds. */
export function found(judgment) {
  const { verdict, observed, observedCount, expectedCount, reason } = judgment.effects.at(-1)
  const finding = `${observed} ${observedCount}/${expectedCount}: ${reason}`
  return verdict === judgment.verdict ? finding : `${finding}, but ${said(judgment)}`
}

/** Of a test file's stock of params, those that the contract reads. Any other would leave the write indeterminate. */
export const readBy = (contract, params = {}) =>
  Object.fromEntries(Object.entries(params).filter(([name]) => accountedParams(contract).includes(name)))
