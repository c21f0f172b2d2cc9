import { expect, test } from 'vitest'
import { runFaults, runFaultsUntil } from '../../src/prove/faults/run-faults.js'
import { NEW_NOTE, saveNote, under } from './clinic.js'
import { subjectOf } from './fault-runs.js'

test('a run of faults that is left alone gives the whole report', async () => {
  const subject = subjectOf(under(NEW_NOTE), saveNote)
  expect(await runFaultsUntil(undefined, subject)).toEqual(runFaults(subject))
})

test('a run of faults stops at a signal that comes after it has begun', async () => {
  const controller = new AbortController()
  const run = runFaultsUntil(controller.signal, subjectOf(under(NEW_NOTE), saveNote))
  setImmediate(() => controller.abort(new Error('stopped')))
  await expect(run).rejects.toThrow('stopped')
})
