import { judgeAnswered } from '../../src/prove/faults/observe.js'
import { faultContextOf } from '../../src/prove/faults/fault-context.js'
import { runFaults } from '../../src/prove/faults/run-faults.js'
import { rowsAfter } from '../../src/model/rows-after.js'
import { observeSteps, rowsWhere } from '../support/timeline.js'
import { readBy, seed, tables } from './clinic.js'

/** One correct write by nobody in particular, with all the rows before it known, as a recording has them. */
export function subjectOf(contract, steps, { rows, schema = tables, params, actor, ...subject } = {}) {
  const { writes, observation, snapshots } = observeSteps(
    schema,
    { ...seed, ...rows },
    [{ contract, params: readBy(contract, params), actor }],
    ...[steps].flat(),
  )
  const snapshot = {
    rowsOf: (name) => snapshots[0][name],
    answer({ table, where }, changes) {
      const own = changes.filter((change) => change.table === table)
      return {
        rows: rowsWhere(
          rowsAfter(
            schema.find(({ name }) => name === table),
            snapshots[0][table],
            own,
          ),
          where,
        ),
      }
    },
  }
  return { write: writes[0], observation: { ...observation, reads: {} }, image: snapshot, ...subject }
}

/** The write, taken apart. */
export function contextFor(...given) {
  const subject = subjectOf(...given)
  const { write, image: snapshot, observation } = subject
  const clean = judgeAnswered(write, observation, (read) =>
    snapshot.answer(read, observation.periods[0].changes),
  )
  return faultContextOf({ ...subject, observation: clean.observation }, snapshot)
}

export const classesOf = (...given) => runFaults(subjectOf(...given), { sweep: false }).faults.slice(1)
export const sweepOf = (...given) => runFaults(subjectOf(...given)).sweep
