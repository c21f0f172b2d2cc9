// What SQL does to a correct write to spoil it. A fault gets the connection and `{ record, old, user }`:
// the written row as it is now, as it was before, and who wrote it. It knows nothing of the contracts.
import { USER_IDS } from './writes.js'

const TRACKER = 1
const ARCHIVE = 2
// No write of the trial goes to this issue.
const bystander = (sql) => sql.row('issue', { repo_id: TRACKER, index: 24 })
const commentOn = (sql, issue) => sql.row('comment', { issue_id: issue.id, type: 0 })
const copy = (sql, table, row, values) => sql.insert(table, { ...row, id: undefined, ...values })

export const FAULTS = [
  'wrong value',
  'wrong parent',
  'duplicate',
  'undo',
  'edit of another row',
  'row in another table',
  'removal',
  "another user's token",
]

const anyKind = {
  'row in another table': (sql, { user }) =>
    sql.insert('collaboration', { repo_id: ARCHIVE, user_id: USER_IDS[user], mode: 3 }),
  removal: async (sql) => sql.remove('comment', (await commentOn(sql, await bystander(sql))).id),
  // The very move that Gitea makes on the actor's own token, so only the owner tells them apart.
  "another user's token": async (sql, { user }) => {
    const token = await sql.row('access_token', { uid: USER_IDS[user === 'alice' ? 'bob' : 'alice'] })
    const now = Math.floor(Date.now() / 1000)
    await sql.update('access_token', token.id, {
      updated_unix: Math.max(now, Number(token.updated_unix) + 1),
    })
  },
}

const anIssue = {
  'wrong value': (sql, { record }) => sql.update('issue', record.id, { content: `${record.content}.` }),
  'wrong parent': (sql, { record }) => sql.update('issue', record.id, { repo_id: ARCHIVE }),
  'edit of another row': async (sql, { record }) =>
    sql.update('issue', (await bystander(sql)).id, { content: record.content }),
}

async function recount(sql, issueId, by) {
  const issue = await sql.row('issue', { id: issueId })
  await sql.update('issue', issueId, { num_comments: Number(issue.num_comments) + by })
}

const editOtherComment = async (sql) =>
  sql.update('comment', (await commentOn(sql, await bystander(sql))).id, { content: 'Overwritten' })

/** For each kind: where its record is, and its faults. */
export const spoilers = {
  'issue-create': {
    find: () => ['issue', { repo_id: TRACKER }],
    faults: {
      ...anyKind,
      ...anIssue,
      duplicate: (sql, { record }) => copy(sql, 'issue', record, { index: Number(record.index) + 1 }),
      undo: (sql, { record }) => sql.remove('issue', record.id),
    },
  },
  'issue-edit': {
    find: ({ index }) => ['issue', { repo_id: TRACKER, index }],
    faults: {
      ...anyKind,
      ...anIssue,
      // An edit that lands twice leaves the same text, and a second revision.
      duplicate: async (sql, { record }) => {
        await copy(
          sql,
          'issue_content_history',
          await sql.row('issue_content_history', { issue_id: record.id }),
        )
        await sql.update('issue', record.id, { content_version: Number(record.content_version) + 1 })
      },
      undo: (sql, { old }) => sql.update('issue', old.id, { name: old.name, content: old.content }),
    },
  },
  'comment-create': {
    find: () => ['comment', { type: 0 }],
    faults: {
      ...anyKind,
      'wrong value': (sql, { record }) => sql.update('comment', record.id, { content: `${record.content}.` }),
      'wrong parent': async (sql, { record }) =>
        sql.update('comment', record.id, { issue_id: (await bystander(sql)).id }),
      duplicate: (sql, { record }) => copy(sql, 'comment', record),
      undo: (sql, { record }) => sql.remove('comment', record.id),
      'edit of another row': editOtherComment,
    },
  },
  'comment-delete': {
    find: ({ id }) => ['comment', { id }],
    faults: {
      ...anyKind,
      // A delete stores no value but its issue's count.
      'wrong value': (sql, { old }) => recount(sql, old.issue_id, 5),
      // The comment is taken off another issue's count.
      'wrong parent': async (sql, { old }) => {
        await recount(sql, old.issue_id, 1)
        await recount(sql, (await bystander(sql)).id, -1)
      },
      // The delete lands twice: it takes a second row off the same issue's timeline.
      duplicate: async (sql, { old }) =>
        sql.remove('comment', (await sql.row('comment', { issue_id: old.issue_id })).id),
      undo: (sql, { old }) => sql.insert('comment', old),
      'edit of another row': editOtherComment,
    },
  },
}
