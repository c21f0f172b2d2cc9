import fc from 'fast-check'
import { expect, test } from 'vitest'
import { contract, judgeSteps, NOW } from '../support/timeline.js'
import { comment, notify, retitling, saveComment, seed, tables } from './tracker.js'

const RUNS = { seed: 20_271, numRuns: 150 }
const PERIODS = 4

const deleting = contract(`
effects:
  - {kind: record_deleted, name: comment, table: comment, match: {id: {param: id}}}
frame:
  related:
    - {table: issue, change: changed, link: {id: {same_as: comment.issue_id}}, columns: {comments: {step: -1}}}
`)

const plan = fc.record({
  kind: fc.constantFrom('comment', 'comment', 'edit', 'delete'),
  number: fc.constantFrom(1, 2),
  actor: fc.constantFrom(7, 8),
  first: fc.nat(PERIODS - 1),
  lasts: fc.nat(2),
  delay: fc.nat(2),
})
const plans = fc.array(plan, { minLength: 1, maxLength: 6 })
const spanOf = ({ first, lasts }) => ({ first, last: Math.min(first + lasts, PERIODS - 1) })

function writeOf(one, at) {
  const [periods, actor] = [spanOf(one), String(one.actor)]
  if (one.kind === 'comment') return comment(`Text ${at}`, { number: one.number, actor, periods })
  if (one.kind === 'delete') return { contract: deleting, params: { id: at + 1 }, actor, periods }
  return { contract: retitling, params: { number: one.number, title: `Title ${at}` }, actor, periods }
}

function act(rows, one, at, period) {
  const { kind, number, actor, first, delay } = one
  const issue = rows.issue[number - 1]
  if (kind === 'comment' && period === Math.min(first + delay, spanOf(one).last)) {
    notify(rows, { issue_id: issue.id, at: NOW + period })
  }
  if (period !== first) return
  if (kind === 'edit') issue.title = `Title ${at}`
  else if (kind === 'delete') {
    rows.comment = rows.comment.filter(({ id }) => id !== at + 1)
    issue.comments--
  } else {
    saveComment(rows, `Text ${at}`, { number, actor, at: NOW + period })
    rows.comment.at(-1).id = 100 + at
  }
}

/** Each plan has an old comment of its own to delete. `spoil` runs at the end of each period. */
function verdictsOf(all, spoil = () => {}) {
  const old = all.map(({ number }, at) => ({ id: at + 1, issue_id: 10 + number, author: 7, body: 'Old' }))
  const steps = Array.from({ length: PERIODS }, (_, period) => (rows) => {
    for (const [at, one] of all.entries()) act(rows, one, at, period)
    spoil(rows, period)
  })
  return judgeSteps(tables, { ...seed, comment: old }, all.map(writeOf), ...steps).map(
    ({ verdict }) => verdict,
  )
}

test('correct writes that overlap are never refuted', () => {
  fc.assert(
    fc.property(plans, (all) => void expect(verdictsOf(all)).not.toContain('REFUTED')),
    RUNS,
  )
})

test('correct writes that each have their own window are all confirmed', () => {
  const backToBack = fc.uniqueArray(plan, { minLength: 1, selector: ({ first }) => first })
  fc.assert(
    fc.property(backToBack, (all) => void expect(verdictsOf(all)).toEqual(all.map(() => 'CONFIRMED'))),
    RUNS,
  )
})

const fault = fc.record({
  table: fc.constantFrom(...tables),
  how: fc.constantFrom('cell', 'cell', 'copy', 'drop'),
  row: fc.nat(20),
  column: fc.nat(20),
  during: fc.nat(20),
})

/** Returns whether the fault is sure to leave a row over, or undefined if it had no row to spoil. */
function corrupt(rows, { table, how, row, column }) {
  const stored = rows[table.name]
  const victim = stored[row % stored.length]
  if (!victim) return undefined
  const { name, type } = table.columns[column % table.columns.length]
  if (how === 'cell') victim[name] = type === 'text' ? 'Spoilt' : 9999
  else if (how === 'copy') stored.push({ ...victim, id: 9999 })
  else stored.splice(stored.indexOf(victim), 1)
  return how !== 'drop' || (table.name !== 'comment' && table.name !== 'notice')
}

test('after one corruption, some open write is not confirmed, and none is if a row is left over', () => {
  const property = fc.property(plans, fault, (drawn, spoiling) => {
    // The fault comes last, so that no later write mends it or trips over it.
    const period = spanOf(drawn[spoiling.during % drawn.length]).last
    const all = drawn
      .filter(({ first }) => first <= period)
      .map((one) => ({ ...one, lasts: Math.min(one.lasts, period - one.first) }))
    // A new row's generated key may be anything.
    const { table, how, column } = spoiling
    const rekeys = how === 'cell' && table.columns[column % table.columns.length].name === 'id'
    fc.pre(!rekeys || !['comment', 'notice'].includes(table.name))
    let leftOver
    const verdicts = verdictsOf(all, (rows, now) => {
      if (now === period) leftOver = corrupt(rows, spoiling)
    })
    fc.pre(leftOver !== undefined)
    const open = verdicts.filter((_, at) => spanOf(all[at]).last === period)
    expect(open.filter((verdict) => verdict === 'CONFIRMED').length).toBeLessThan(leftOver ? 1 : open.length)
  })
  fc.assert(property, RUNS)
})
