import { InputError } from '../model/errors.js'
import { ANALYSIS_VERSION, type Analysis } from './analysis-format.js'
import { Census } from './census.js'
import { logAt } from './find-log.js'
import { advisories, candidateReports, floorOf, gradeFaults } from './floor.js'
import { ResultLog } from './history.js'
import { Join } from './join.js'
import { defaultLog, disabledMessage, disablingConfig } from './pi-files.js'
import { type RowVisitor, readRows, type Unreadable } from './read-rows.js'
import { SuspectCommands } from './suspect-commands.js'
import { ratio } from './tally.js'
import { tripwires } from './tripwires.js'
import { windowOf } from './time-range.js'

const ROWS_PER_NOTICE = 10_000

export interface AnalyzeOptions {
  /** A review log, or the output folder of `shadow`. By default, the log where pi keeps it. */
  readonly log?: string
  /** Inclusive ISO times. */
  readonly after?: string
  readonly before?: string
  /** The judge's audit log, to take the enrollments from. */
  readonly audit?: string
  /** Name the command of each false allow. Commands may hold secrets. */
  readonly showCommands?: boolean
  /** The folder whose `.pi` config applies. By default, the current one. */
  readonly project?: string
  readonly signal?: AbortSignal
  /** Told now and then how many rows have been read. */
  readonly onProgress?: (rows: number) => void
}

/** Measures a judge that ran in shadow against the decisions that people made. */
export async function analyzeShadow(options: AnalyzeOptions = {}): Promise<Analysis> {
  const { project = process.cwd() } = options
  const window = windowOf(options.after, options.before)
  const log = options.log === undefined ? await defaultLog(project) : logAt(options.log)
  const join = new Join(window)
  const commands = options.showCommands ? new SuspectCommands() : undefined
  const results = new ResultLog(join)
  let rows = 0
  const unreadable = await readLogs(log, options, (row, requestId, role) => {
    join.add(row, requestId, role)
    if (role === 'result') results.see(row, requestId)
    if (++rows % ROWS_PER_NOTICE === 0) options.onProgress?.(rows)
    commands?.see(row, requestId, join)
  })

  const own = join.judges.own && !join.judges.pi
  const config = own ? undefined : await disablingConfig(log, project)
  if (unreadable.isEmpty) {
    const hint = config
      ? disabledMessage(config)
      : 'Send some requests past the judge first, or check the path.'
    throw new InputError('empty-log', 'the review log is empty, so there is nothing to measure', hint, {
      file: log,
    })
  }
  const census = new Census(join)
  const faults = gradeFaults(census, { audit: options.audit !== undefined, disabled: config !== undefined })
  const overall = census.overall.metrics()
  const candidates = candidateReports(census, faults.length === 0)
  const enrollments = census.enrolled.length
  const { joined = 0, missingResult = 0, missingDecision = 0, ...quarantined } = census.outcomes.counts()
  return {
    schema_version: ANALYSIS_VERSION,
    log,
    judge: own ? 'readback' : 'ai-bash-judge',
    window: { after: isoTime(window?.after), before: isoTime(window?.before) },
    grade: faults.length === 0 ? 'promotion' : 'diagnostic',
    enrollments,
    ...overall,
    missingResult,
    missingDecision,
    quarantined,
    coverage: {
      completion: ratio(joined, enrollments),
      humanJoin: ratio(overall.humanAttributed, enrollments),
      judgment: ratio(overall.judgments, enrollments),
    },
    falseAllowRequests: census.falseAllows.map((requestId) => {
      const command = commands?.of(requestId)
      return command === undefined ? { requestId } : { requestId, command }
    }),
    unreadableLines: unreadable.count,
    unreadableAt: unreadable.first,
    history: results.history(),
    candidates,
    floor: {
      ...floorOf(census, candidates, faults, own),
      advisories: own ? [] : advisories(census, overall),
    },
    warnings: [
      ...(config ? [{ code: 'log-disabled', message: disabledMessage(config) }] : []),
      ...tripwires(census, own, unreadable.count),
    ],
  }
}

/** The audit log is read first, so that no result can come before its enrollment. */
async function readLogs(
  log: string,
  { audit, signal }: AnalyzeOptions,
  visit: RowVisitor,
): Promise<Unreadable> {
  if (audit === undefined) return readRows(log, 'review log', visit, signal)
  const withoutEnrollments: RowVisitor = (row, id, role) =>
    visit(row, id, role === 'enrollment' ? undefined : role)
  const inAudit = await readRows(audit, 'audit log', (row, id, role) => role && visit(row, id, role), signal)
  const inLog = await readRows(log, 'review log', withoutEnrollments, signal)
  return { ...inLog, count: inLog.count + inAudit.count, first: [...inLog.first, ...inAudit.first] }
}

function isoTime(time: number | undefined): string | null {
  return time !== undefined && Number.isFinite(time) ? new Date(time).toISOString() : null
}
