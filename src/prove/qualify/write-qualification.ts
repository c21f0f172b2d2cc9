import { join } from 'node:path'
import { keepEarlier } from '../../files/keep-earlier.js'
import { writeAtomic, writeJson } from '../../files/write-atomic.js'
import type { Qualification } from './qualification.js'
import { qualificationMarkdown } from './qualification-report.js'

const REPORT = 'QUALIFICATION.md'
const SUMMARY = 'campaign-summary.json'
const RESULT = 'result.json'
/** OpenAdapt keeps the result in a folder of its own. */
const OWN_FOLDER = 'qualification'

/** An earlier pass must not stand for a run that is cut short. */
export async function setQualificationAside(dir: string): Promise<void> {
  await keepEarlier(dir, [REPORT, SUMMARY, RESULT])
  await keepEarlier(join(dir, OWN_FOLDER), [RESULT])
}

/** Gives the path of the report. */
export async function writeQualification(dir: string, result: Qualification): Promise<string> {
  const { trials: _, ...summary } = result
  await setQualificationAside(dir)
  await writeAtomic(join(dir, REPORT), qualificationMarkdown(result))
  await writeJson(join(dir, SUMMARY), { ...summary, schema: 'readback.campaign-summary/1' })
  for (const folder of [dir, join(dir, OWN_FOLDER)]) await writeJson(join(folder, RESULT), result)
  return join(dir, REPORT)
}
