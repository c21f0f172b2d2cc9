import type { Diagnosis, MethodFinding } from '../model/diagnosis.js'
import type { Gap } from '../model/observation.js'
import { type Colours, counted, PLAIN, printable, section } from '../render/terminal.js'

interface MethodReport extends Omit<MethodFinding, 'chosenBy' | 'isRequired'> {
  readonly available: boolean
  readonly chosen_by: readonly string[]
}

/** What `doctor --json` prints. */
export interface DoctorReport {
  readonly database: string
  readonly server: string | null
  readonly account: string | null
  readonly tables: number
  /** The method that `auto` would use. */
  readonly auto: string
  /** Fastest first. */
  readonly methods: readonly MethodReport[]
  readonly gaps: readonly Gap[]
  readonly assumes: readonly string[]
  readonly grants: readonly string[]
  readonly tags: readonly string[]
}

export function doctorReport(diagnosis: Diagnosis): DoctorReport {
  const { database, server = null, account = null, tables, gaps, assumes, grants = [], tags = [] } = diagnosis
  const faster = diagnosis.methods.map(({ name, summary, missing, assumes: own, chosenBy }) => ({
    name,
    summary,
    missing,
    assumes: own,
    available: missing.length === 0,
    chosen_by: chosenBy,
  }))
  const auto = diagnosis.methods.find(
    ({ missing, chosenBy, isRequired }) => isRequired || (missing.length === 0 && chosenBy.includes('auto')),
  )
  const scan = {
    name: 'scan',
    summary: 'reads every row before the write and after it',
    missing: [],
    assumes: [],
    available: true,
    chosen_by: auto ? ['scan'] : ['auto', 'scan'],
  }
  const methods = [...faster, scan]
  return {
    database,
    server,
    account,
    tables,
    auto: (auto ?? scan).name,
    methods,
    gaps,
    assumes,
    grants,
    tags,
  }
}

export function doctorText(report: DoctorReport, paint: Colours = PLAIN): string {
  const { database, server, account, tables, auto, methods, gaps, assumes, grants, tags } = report
  const about = [server, account && `as ${account}`, counted(tables, 'table')].filter(Boolean).join(', ')
  const width = Math.max(...methods.map(({ name }) => name.length))
  const listed = methods.map(({ name, available, chosen_by, summary }) => {
    const state = available ? paint.green('ready  ') : paint.yellow('missing')
    return `${name.padEnd(width)}  ${state}  ${summary} ${paint.dim(`(method: ${chosen_by.join(' or ')})`)}`
  })
  const part = (heading: string, lines: readonly string[]): string[] =>
    section(heading, lines.map(printable), paint)
  const lines = [
    printable(`${database}: ${about}`),
    `The method auto uses ${paint.bold(auto)}.`,
    ...section('Methods, fastest first', listed, paint),
    ...methods.flatMap(({ name, missing, assumes: own }) => [
      ...part(
        `To use ${name}`,
        missing.flatMap(({ problem, fix }) => [problem, ...fix.map((line) => `    ${line}`)]),
      ),
      ...part(`What ${name} assumes`, own),
    ]),
    ...part(
      'What cannot be read, so that a check is INDETERMINATE',
      gaps.map(({ table, reason }) => (table === '*' ? reason : `${table}: ${reason}`)),
    ),
    ...part('What no method covers', assumes),
    ...part('To let the account see more', grants),
    ...part('Optional: to read the tags of an app that puts traceparent in its SQL comments', tags),
  ]
  return `${lines.join('\n')}\n`
}
