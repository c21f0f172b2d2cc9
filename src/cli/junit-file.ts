import { rm } from 'node:fs/promises'
import { writeAtomic } from '../files/write-atomic.js'
import { junitXml, type TestSuite } from '../report/junit.js'

/** Shows before the write that the file can be written, and keeps an earlier run's pass from standing for this one. */
export async function clearJunit(file: string): Promise<void> {
  await writeAtomic(file, '')
  await rm(file)
}

export function writeJunit(file: string, command: string, suite: TestSuite): Promise<void> {
  return writeAtomic(file, junitXml(`readback ${command}`, [suite]))
}
