import type { ReviewView } from '../views.js'
import { type Child, h } from './dom.js'
import { button, counted, empty, failure, heading, number } from './parts.js'
import { requestSection, rowsSection } from './rows.js'
import type { Shell, Tab } from './screen.js'
import { get, post } from './server.js'
import { facts, NO_KIND } from './verdict.js'

const ANSWERS = [
  ['approved', 'Yes'],
  ['denied', 'No'],
  ['skip', 'Cannot tell'],
] as const

/** `#/review`: one write at a time, with no sign of its verdict. */
export const reviewTab: Tab = async (shell) => {
  const view = await get<ReviewView>('review')
  return () => ({ title: 'Blind review', detail: detail(shell, view) })
}

function detail(shell: Shell, { write, waiting, answered, withoutRows, folder }: ReviewView): Child {
  if (!write) {
    return empty(
      'No write is waiting for a decision',
      h(
        'p',
        {},
        'Here you decide on each write without seeing its verdict, so that the checks can be measured against you.',
      ),
      answered > 0 &&
        h(
          'p',
          {},
          `You gave ${counted(answered, 'answer')}. For the report, run `,
          h('code', {}, `readback analyze-shadow ${folder}`),
          '.',
        ),
      withoutRows > 0 &&
        h(
          'p',
          {},
          `The rows of ${counted(withoutRows, 'older write')} are not kept. `,
          h('code', {}, `readback review ${folder}`),
          ' asks about those.',
        ),
    )
  }
  const answer = ([value, label]: (typeof ANSWERS)[number]): HTMLElement =>
    button(shell, value, label, {
      onclick: () =>
        shell.act(value, async () => {
          await post('review', { id: write.id, answer: value })
          for (const pane of document.querySelectorAll('html, main')) pane.scrollTo(0, 0)
          return ''
        }),
    })
  return [
    h(
      'div',
      { 'data-key': write.id },
      h('div.head', {}, heading(write.kind ?? NO_KIND), h('span.chip', {}, 'verdict hidden')),
      facts(write),
      h('div.pair', {}, requestSection(write), rowsSection(write)),
    ),
    h(
      'div.bar',
      { role: 'group', 'aria-labelledby': 'question' },
      h(
        'p',
        {},
        h(
          'strong',
          { id: 'question' },
          'Did the intended record land exactly once, and did nothing else move?',
        ),
        h(
          'span.note',
          { role: 'status' },
          `${number(waiting)} waiting, ${number(answered)} answered. An answer cannot be changed.`,
        ),
      ),
      ANSWERS.map(answer),
      ANSWERS.map(([value]) => failure(shell.failureOf(value))),
    ),
  ]
}
