import type { Project } from '../kinds/project.js'
import type { SentValue } from '../project/describe-check.js'
import { type KindSummary as Listed, listKinds } from '../project/list-kinds.js'
import { type CheckReview, reviewKind } from '../project/review.js'
import { counted } from '../render/terminal.js'
import type { KindSummary, KindView, Landing } from './views.js'

const FATES: Readonly<Record<SentValue['fate'], string>> = {
  stored: '',
  pinned: 'No column. The check covers only writes in which it is ',
  not_stored: 'No column. It is not checked.',
  open: 'No column was found. A question asks about it.',
}
const FATE_ORDER: readonly Landing['fate'][] = ['stored', 'open', 'not_stored', 'pinned']

export async function kindList(project: Project, pending: readonly string[] = []): Promise<KindSummary[]> {
  return (await listKinds(project)).map((kind) => summaryOf(kind, pending))
}

export async function kindView(
  project: Project,
  name: string,
  pending: readonly string[] = [],
): Promise<KindView> {
  const review = await reviewKind(project, name)
  const { check, approval, difference, shared, drift, note, proposal, state, file } = review
  const isNew = shared.some((rule) => rule.isNew)
  const mayApprove = (proposal ?? state) === 'ready' || (state === 'approved' && !proposal && isNew)
  const faults = (result: CheckReview['faults'][number]['result']): string[] =>
    check?.faults.flatMap((fault) => (fault.result === result ? fault.sentence : [])) ?? []
  const { tried = 0, stopped = 0 } = check?.alterations ?? {}
  return {
    ...summaryOf(review, pending),
    file,
    approval,
    request: check?.request,
    digest: mayApprove ? check?.digest : undefined,
    problems: [...drift.map((change) => `Since it was taught, ${change}`), ...(note ? [note] : [])],
    questions: (check?.questions ?? []).map(({ id, text, answers }) => ({
      id,
      text,
      answers: answers.map(({ id, label }) => ({ id, text: label })),
    })),
    landings: (check?.sent ?? [])
      .map(landingOf)
      .sort((a, b) => FATE_ORDER.indexOf(a.fate) - FATE_ORDER.indexOf(b.fate)),
    rows: (check?.rows ?? []).map(({ table, sentence, columns }) => ({
      table,
      sentence,
      columns: columns.map(({ column, holds }) => ({ column, words: holds })),
    })),
    shared,
    caught: [
      ...faults('caught'),
      ...(tried > 0
        ? [`It stopped ${stopped} of ${counted(tried, 'change')} to single values and rows.`]
        : []),
    ],
    unnoticed: [
      ...faults('missed').map((sentence) => `It missed this fault: ${sentence}`),
      ...(check?.wouldNotNotice ?? []),
      ...faults('untestable').map((sentence) => `This fault could not be tried: ${sentence}`),
    ],
    difference: [
      ...(difference?.removed ?? []).map((text) => ({ change: 'removed' as const, text })),
      ...(difference?.added ?? []).map((text) => ({ change: 'added' as const, text })),
    ],
  }
}

function summaryOf(
  { name, sentence, state, examples, helpsMost, proposal, isBroken }: Listed,
  pending: readonly string[],
): KindSummary {
  return {
    name,
    sentence,
    state,
    examples,
    help: helpsMost,
    hasChange: proposal !== undefined,
    isBroken,
    isLearning: pending.includes(name),
  }
}

function landingOf({ param, field, example, fate, columns, pin = '' }: SentValue): Landing {
  const ways = new Set(columns.map(({ how }) => how).filter((how) => how !== `the sent ${param}`))
  return {
    param: field === 'the path' ? `${param} (in the path)` : field,
    example,
    fate,
    columns: [...new Set(columns.map(({ table, column }) => `${table}.${column}`))],
    note: FATES[fate] + (fate === 'pinned' ? `${pin}.` : [...ways].map((how) => `As ${how}.`).join(' ')),
  }
}
