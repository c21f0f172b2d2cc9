import type { Shape } from '../../model/shape.js'
import { cell } from '../../model/value.js'
import { markdownCode as code, markdownText as text } from '../../render/markdown.js'
import { OTHERS_INTRO, type OthersItem, othersItems } from './others-text.js'
import {
  actorColumnsOf,
  type KindProposal,
  type Proposal,
  type ProposedExcuse,
  type ProposedReadings,
  type WrittenExcuse,
} from './proposal-format.js'
import { counted } from '../../render/terminal.js'

/** `proposal.md`: what each excuse lets pass, what to beware of, and what to run next. */
export function proposalMarkdown(proposal: Proposal, file: string): string {
  const { settings, kinds, suggestions, warnings, episodes, ignored, users } = proposal
  const others = othersItems(proposal.others, code)
  const ids = [...excuseIds(proposal), ...readingIds(proposal), ...others.map(({ id }) => id)]
  const blocks = [
    `# ${ids.length === 0 ? 'No excuse' : whatIsProposed(proposal)} proposed`,
    `From ${counted(episodes, 'check')}, ${episodes - ignored} of them learnable. An excuse must be seen in ${settings.k} of every ${settings.n} learnable checks. Approve one only if the app makes that move by itself: it will no longer stop a write.`,
    users ? `The actor's id is a value of ${code(`${users.table}.${users.key}`)}.` : '',
    list(warnings.map((warning) => `**Warning:** ${text(warning)}`)),
    ...Object.entries(kinds).flatMap(([name, kind]) => kindBlocks(name, kind, settings.n)),
    ...titled(`## Other writers\n\n${OTHERS_INTRO}`, others.map(othersItem)),
    ...titled(
      '## Flags that would help',
      suggestions.map(({ flags, why }) => `${code(shellWords(flags))}: ${text(why)}`),
    ),
    ...(ids.length === 0
      ? []
      : [
          '## To approve',
          `${code(approveCommand(file))}, with ${code(`--reject ${ids[0]}`)} for each ${others.length > 0 ? 'one' : 'excuse'} to leave out.`,
        ]),
    `Digest: ${code(proposal.proposal_sha256)}`,
  ]
  return `${blocks.filter((block) => block !== '').join('\n\n')}\n`
}

function kindBlocks(name: string, kind: KindProposal, n: number): string[] {
  const reasons = Object.entries(kind.ignored_by_reason).map(([reason, count]) => `${reason} (${count})`)
  const need = kind.learnable_episodes < n ? `at least ${n} are needed` : `an excuse needs ${kind.required}`
  const files = kind.contracts.map(({ file }) => code(file)).join(', ')
  return [
    `## ${code(name)}${files && ` in ${files}`}`,
    `${counted(kind.learnable_episodes, 'learnable check')}; ${need}.${reasons.length > 0 ? ` Not learned from: ${reasons.join('; ')}.` : ''}`,
    list(kind.excuses.map(excuseItem)),
    ...titled(
      'Readings to keep. Approve them only if those writes were right, since a write that follows another reading is then REFUTED:',
      (kind.readings ?? []).map((one) => `**${one.id}**: ${whichReadings(one, code)}.`),
    ),
    ...titled(
      'Stays a stop:',
      kind.stays_a_stop.map(({ table, change, columns, why, seen, of }) => {
        const listed = columns.length > 0 ? ` (${columns.map(code).join(', ')})` : ''
        return `${code(table)} ${text(change)}${listed}, seen in ${seen} of ${of}: ${text(why)}.`
      }),
    ),
    ...titled(
      'Not proposed:',
      kind.below_threshold.map(
        ({ table, change, columns, why_not, seen, of }) =>
          `${code(table)} ${change} (${columns.map(code).join(', ')}), seen in ${seen} of ${of}: ${why_not}.`,
      ),
    ),
  ]
}

function excuseItem(excuse: ProposedExcuse): string {
  const { id, seen, of, carried_over: carried, replaces } = excuse
  const rare = excuse.columns_below_threshold.map(({ column, seen }) => `${code(column)} (${seen})`)
  const notes = [
    `Covers ${whoseRows(excuse, code)}.`,
    carried
      ? `Carried over: ${text(carried.approved_by)} approved it at ${text(carried.approved_at)}. Rejecting it takes it out of the contract.`
      : `Seen in ${seen} of ${of}${excuse.across_kinds ? ', counting all kinds' : ''}.`,
    ...(replaces ? [`Takes the place of ${replaces.join(', ')}.`] : []),
    ...(rare.length > 0 ? [`Too rare, so still a stop: ${rare.join(', ')}.`] : []),
    ...excuse.warnings.map((warning) => `**Warning:** ${text(warning)}`),
    ...freeNote(excuse, code),
  ]
  return [`**${id}**: ${whatMayMove(excuse, code)}.`, ...notes.map((note) => `  - ${note}`)].join('\n')
}

function othersItem({ id, says, notes, warnings }: OthersItem): string {
  const lines = [...notes, ...warnings.map((warning) => `**Warning:** ${text(warning)}`)]
  return [`**${id}**: ${says}.`, ...lines.map((line) => `  - ${line}`)].join('\n')
}

export function whatIsProposed(proposal: Proposal): string {
  const others = othersItems(proposal.others, String).length
  const excuses = counted(excuseIds(proposal).length, 'excuse')
  const readings = readingIds(proposal).length
  return [
    excuses,
    ...(readings > 0 ? [`${counted(readings, 'choice')} of readings`] : []),
    ...(others > 0 ? [`${counted(others, 'rule')} for other writers`] : []),
  ].join(' and ')
}

type Quote = (name: string) => string

function shapeText(shape: Shape): string {
  const [kind = '', alphabet, length] = shape.split(':')
  const words = {
    clock: 'to the current time',
    step: 'up by 1 or 2',
    address: 'to an IP address',
    user_agent: "to a client's name and version",
  }
  return cell(words, kind) ?? `to a new random value: ${alphabet}, of length ${length}`
}

/** What an approver must add for the excuse's columns that have no shape. */
export function freeNote(
  { table, free_columns: free, carried_over }: ProposedExcuse,
  quote: Quote,
): string[] {
  if (carried_over || free.length === 0) return []
  return [
    `Approved only with ${quote(shellWords(free.flatMap((column) => ['--any-value', `${table}.${column}`])))}.`,
  ]
}

export function whatMayMove(
  { table, columns, change, relation, shapes }: WrittenExcuse,
  quote: Quote,
): string {
  const listed = columns.map((column) => {
    const shape = cell(shapes, column)
    return quote(column) + (shape ? ` (${shapeText(shape)})` : '')
  })
  if (change === 'changed') return `${quote(table)} may change in ${listed.join(', ')}`
  const rows =
    relation === 'target'
      ? `a new row of ${quote(table)} may also set`
      : `${quote(table)} may gain a row that sets`
  return `${rows} ${listed.join(', ')}`
}

export function whoseRows(excuse: WrittenExcuse, quote: Quote): string {
  const limit = excuse.max_rows === undefined ? 'in any number' : `at most ${excuse.max_rows} for each write`
  if (excuse.rule !== undefined) return `rows that the rule ${quote(excuse.rule)} declares, ${limit}`
  if (excuse.relation === 'target') return `rows that the write itself declares, ${limit}`
  const columns = actorColumnsOf(excuse).map(quote)
  return `rows whose ${columns.join(' and ')} ${columns.length > 1 ? 'hold' : 'holds'} the actor's id, ${limit}`
}

export function whichReadings({ rule, column, of, held, seen }: ProposedReadings, quote: Quote): string {
  return `of the ${of} readings under "agree" for ${quote(`${rule}.${column}`)}, keep number ${held.join(' and ')}, which held in all ${counted(seen, 'write')} that told them apart`
}

export function readingIds({ kinds }: Proposal): string[] {
  return Object.values(kinds).flatMap(({ readings = [] }) => readings.map(({ id }) => id))
}

export function excuseIds({ kinds }: Proposal): string[] {
  return [...new Set(Object.values(kinds).flatMap(({ excuses }) => excuses.map(({ id }) => id)))]
}

export function approveCommand(file: string): string {
  return shellWords(['readback', 'learn', 'approve', file, '--by', 'NAME'])
}

export function shellWords(words: readonly string[]): string {
  return words
    .map((word) => (/^[\w./=-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(' ')
}

function list(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join('\n')
}

function titled(title: string, items: readonly string[]): string[] {
  return items.length === 0 ? [] : [title, list(items)]
}
