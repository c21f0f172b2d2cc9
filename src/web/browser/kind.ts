import type { KindState, KindSummary, KindView, Landing, Question } from '../views.js'
import { type Child, h } from './dom.js'
import {
  badge,
  button,
  callout,
  counted,
  failure,
  form,
  heading,
  icon,
  nameField,
  section,
  sentence,
  type Tone,
  table,
  time,
} from './parts.js'
import type { Shell } from './screen.js'
import { post, Refusal } from './server.js'

const STATES: Readonly<Record<KindState, { label: string; tone: Tone }>> = {
  needs_answers: { label: 'Needs answers', tone: 'warn' },
  ready: { label: 'Ready to approve', tone: 'info' },
  approved: { label: 'Approved', tone: 'good' },
  stale: { label: 'Stale', tone: 'bad' },
}

export function stateOf({ state, hasChange, isLearning, isBroken }: KindSummary): {
  label: string
  tone: Tone
} {
  if (isBroken) return { label: 'Does not load', tone: 'bad' }
  if (isLearning && state !== 'approved') return { label: 'Learning…', tone: 'plain' }
  return state === 'approved' && hasChange ? { label: 'Change proposed', tone: 'info' } : STATES[state]
}

export function kindDetail(shell: Shell, kind: KindView | Refusal): Child {
  if (kind instanceof Refusal) return [heading('This kind cannot be shown'), failure(kind.failure)]
  const { name, approval, problems, questions, caught, unnoticed, help } = kind
  return [
    h('div.head', {}, heading(name), badge(stateOf(kind))),
    h('p.lead', {}, kind.sentence),
    h(
      'p.facts',
      {},
      h('span', {}, counted(kind.examples, 'example')),
      approval && h('span', {}, `Approved by ${approval.by}, `, time(approval.at)),
      kind.file && h('code', {}, kind.file),
    ),
    problems.length > 0 &&
      callout(stateOf(kind).tone === 'bad' ? 'bad' : 'warn', 'What stands in the way', bullets(problems)),
    questions.length > 0 &&
      section(
        'Open questions',
        'The examples could not settle these. Once all are answered, you can approve the check.',
        questions.map((one) => question(shell, name, one)),
      ),
    difference(kind),
    help && callout('info', 'The example that would help most', h('p', {}, help)),
    landings(kind),
    rules(kind),
    sharedRules(kind),
    h(
      'div.pair',
      {},
      marks('Faults that it caught', 'Each was put into an example, to prove the check.', caught, 'good'),
      marks(
        'What it would not notice',
        'A write could be wrong here and still be confirmed.',
        unnoticed,
        'plain',
      ),
    ),
    approve(shell, kind),
  ]
}

async function tell(path: string, data: object): Promise<string> {
  return (await post<{ notice: string }>(path, data)).notice
}

function sharedRules({ shared }: KindView): Child {
  const items = shared.map(({ sentence: text, isNew }) =>
    h('li', {}, h('span', {}, text), isNew && h('span.chip', {}, 'new')),
  )
  const note = shared.some(({ isNew }) => isNew) && 'Approving any kind puts the new ones in force.'
  return shared.length > 0 && section('What passes with every kind', note, h('ul.card.marks', {}, items))
}

function bullets(texts: readonly string[]): HTMLElement {
  return h(
    'ul',
    {},
    texts.map((text) => h('li', {}, sentence(text))),
  )
}

function question(shell: Shell, name: string, { id, text, answers }: Question): HTMLElement {
  const action = `answer ${id}`
  const options = answers.map((answer) =>
    h(
      'label.option',
      { 'data-key': answer.id },
      h('input', { type: 'radio', name: 'answer', value: answer.id, required: true }),
      answer.text,
    ),
  )
  return form(
    shell,
    action,
    (field) => tell('answer', { name, question: id, answer: field('answer') }),
    h(
      'fieldset.card',
      {},
      h('legend', {}, sentence(text)),
      options,
      answers.length > 0 && button(shell, action, 'Save answer'),
    ),
  )
}

function difference({ difference: lines }: KindView): Child {
  const row = ({ change, text }: KindView['difference'][number]): HTMLElement =>
    h(
      `li.${change === 'added' ? 'good' : 'bad'}`,
      {},
      h('b', {}, change === 'added' ? '+ Now' : '− Was'),
      h('span', {}, text),
    )
  const note = 'The approved check stays in force until you approve this one.'
  return lines.length > 0 && section('What would change', note, h('ul.card.difference', {}, lines.map(row)))
}

function landings({ landings: all, request }: KindView): Child {
  const hasExamples = all.some(({ example }) => example !== undefined)
  const row = ({ param, example, columns, note }: Landing): HTMLElement =>
    h(
      'tr',
      {},
      h('th', { scope: 'row' }, param),
      hasExamples &&
        h(
          'td',
          { 'data-label': 'Example' },
          example === '' ? h('span.soft', {}, 'empty') : example && h('code.value', {}, example),
        ),
      h(
        'td',
        { 'data-label': 'Lands in' },
        columns.map((column) => h('code.column', {}, column)),
        note && h('span.note', {}, note),
      ),
    )
  const tableOf = (some: readonly Landing[]): Child =>
    some.length > 0 && table(['Sent value', ...(hasExamples ? ['Example'] : []), 'Lands in'], some.map(row))
  const pinned = all.filter(({ fate }) => fate === 'pinned')
  const card = h(
    'div.card',
    {},
    h('p.request', {}, h('code', {}, request)),
    tableOf(all.filter(({ fate }) => fate !== 'pinned')),
    pinned.length > 0 &&
      h(
        'details.more',
        {},
        h('summary', {}, `${counted(pinned.length, 'value')} that every example sent alike`),
        tableOf(pinned),
      ),
  )
  return request !== undefined && section('Where the sent values land', '', card)
}

function rules({ rows }: KindView): Child {
  const cards = rows.map(({ table: name, sentence: text, columns }, at) => {
    const title = [h('span.title', {}, h('b', {}, name)), h('span.finding', {}, text)]
    if (columns.length === 0) return h('div.card.row', {}, h('div.summary', {}, title))
    const cells = columns.map(({ column, words }) =>
      h('tr', {}, h('th', { scope: 'row' }, column), h('td', {}, words)),
    )
    return h(
      'details.card.row',
      { open: at === 0 },
      h('summary', {}, title),
      table(['Column', 'Must hold'], cells),
    )
  })
  return (
    rows.length > 0 &&
    section('The rows that move with it', 'If anything else moves, the write is stopped.', cards)
  )
}

function marks(title: string, note: string, texts: readonly string[], tone: Tone): Child {
  const items = texts.map((text) => h('li', {}, icon(tone), h('span', {}, sentence(text))))
  return texts.length > 0 && section(title, note, h('ul.card.marks', {}, items))
}

function approve(shell: Shell, { name, digest, hasChange }: KindView): Child {
  if (digest === undefined) return undefined
  const work = (field: (name: string) => string): Promise<string> =>
    tell('approve', { name, digest, by: field('by') })
  const bar = form(
    shell,
    'approve',
    work,
    h('p.soft.wide-only', {}, 'Your name and the time are kept with the check.'),
    nameField(),
    button(shell, 'approve', hasChange ? 'Approve the change' : 'Approve', { primary: true }),
  )
  bar.className = 'bar'
  return bar
}
