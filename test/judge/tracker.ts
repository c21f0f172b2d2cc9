import { contract, judgeSteps, NOW, table } from '../support/timeline.js'

export const tables = [
  table('issue', {
    id: 'integer',
    number: 'integer',
    title: 'text',
    comments: 'integer',
    updated: 'integer',
  }),
  table('comment', {
    id: 'integer',
    issue_id: 'integer',
    author: 'integer',
    body: 'text',
    pinned: 'integer',
  }),
  table('notice', { id: 'integer', issue_id: 'integer', user_id: 'integer', updated: 'integer' }),
  table('token', { id: 'integer', user_id: 'integer', used: 'integer', scope: 'text' }),
  table('label', { id: 'integer', name: 'text', updated: 'integer' }),
  table('issue_label', { issue_id: 'integer', label_id: 'integer' }),
]

export const seed = {
  issue: [
    { id: 11, number: 1, title: 'Printer', comments: 0, updated: 5 },
    { id: 12, number: 2, title: 'Scanner', comments: 0, updated: 5 },
  ],
  token: [
    { id: 1, user_id: 7, used: 5, scope: 'write' },
    { id: 2, user_id: 8, used: 5, scope: 'write' },
  ],
  label: ['bug', 'idea', 'question'].map((name, at) => ({ id: at + 1, name, updated: 5 })),
  issue_label: [
    { issue_id: 11, label_id: 1 },
    { issue_id: 11, label_id: 2 },
  ],
}

export const commenting = contract(`
effects:
  - kind: record_written
    name: comment
    table: comment
    count_new_only: true
    match:
      body: {param: body}
      author: {is: actor}
      issue_id: {lookup: issue.id, where: {number: {param: number}}}
frame:
  related:
    - table: issue
      change: changed
      link: {id: {same_as: comment.issue_id}}
      columns: {comments: {step: 1}, updated: {is: clock}}
    - name: first_notice
      table: notice
      change: added
      link: {issue_id: {same_as: comment.issue_id}}
      count: {exactly: 2, once_per: user_id}
      columns: {user_id: {one_of: [1, 2]}, updated: {is: clock}}
    - table: notice
      change: changed
      present: true
      link: {issue_id: {same_as: comment.issue_id}}
      count: {with: first_notice}
      columns: {updated: {is: clock}}
    - table: token
      change: changed
      link: {user_id: {is: actor}}
      columns: {used: {is: clock}}
`)

export const retitling = contract(`
effects:
  - {kind: record_updated, table: issue, match: {number: {param: number}}, columns: {title: {param: title}}}
`)

export function comment(body, { number = 1, actor = '7', periods } = {}) {
  return { contract: commenting, params: { body, number }, actor, periods }
}

/** What the app does before it answers. */
export function saveComment(rows, body, { number = 1, actor = 7, at = NOW } = {}) {
  const issue = rows.issue.find((row) => row.number === number)
  rows.comment.push({ id: 100 + rows.comment.length, issue_id: issue.id, author: actor, body })
  Object.assign(issue, { comments: issue.comments + 1, updated: at })
  rows.token.find((row) => row.user_id === actor).used = at
}

/** What the app's queue does a little later. */
export function notify(rows, { issue_id = 11, at = NOW } = {}) {
  for (const user_id of [1, 2]) {
    const notice = rows.notice.find((row) => row.issue_id === issue_id && row.user_id === user_id)
    if (notice) notice.updated = at
    else rows.notice.push({ id: 200 + rows.notice.length, issue_id, user_id, updated: at })
  }
}

export const judged = (writes, ...steps) => judgeSteps(tables, seed, writes, ...steps)
export const verdicts = (writes, ...steps) => judged(writes, ...steps).map(({ verdict }) => verdict)
