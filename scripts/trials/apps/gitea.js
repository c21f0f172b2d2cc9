import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import * as fault from '../sql-faults.js'

const [TRACKER, ARCHIVE] = [1, 2]
const [COMMENT, CLOSING] = [0, 2]
// Notifications come from a queue, up to two seconds after the answer.
const lateS = 3

// A seeded issue's id is its number.
const lastComment = ({ last }) => ({ issue_id: last, type: COMMENT })
const toArchive = fault.setOnRecord({ repo_id: ARCHIVE })
// The `i`th write or seeded issue has label 1 + i % 3.
const nextLabel = (issueOf) =>
  fault.insert('issue_label', (write) => ({ issue_id: issueOf(write), label_id: 1 + ((write.i + 1) % 3) }))

const issue = { table: 'issue', text: 'content', bystander: fault.lastRow }
const newIssue = {
  ...issue,
  change: 'added',
  record: { repo_id: TRACKER },
  lateS,
  faults: {
    duplicate: fault.copyRecord(({ row }) => ({ index: Number(row.index) + 1 })),
    'extra link row': nextLabel(({ row }) => row.id),
    'wrong counter': fault.miscount('repository', { id: TRACKER }, 'num_issues'),
  },
}
const comment = { table: 'comment', text: 'content', bystander: lastComment }
const newComment = {
  ...comment,
  change: 'added',
  record: ({ i }) => ({ issue_id: i, type: COMMENT }),
  lateS,
  faults: { 'wrong parent': fault.setOnRecord(({ last }) => ({ issue_id: last })) },
}

/** The very move that Gitea makes on the actor's own token, so only the owner tells them apart. */
async function touchToken(sql, { other }) {
  const token = await sql.row('access_token', { uid: other })
  const now = Math.max(Math.floor(Date.now() / 1000), Number(token.updated_unix) + 1)
  await sql.update('access_token', token.id, { updated_unix: now })
}

export default {
  instances: 4,
  users: { admin: 1, alice: 2, bob: 3 },
  learnFlags: ['--users', 'user', '--user-column', 'access_token.uid'],
  faults: {
    'wrong parent': toArchive,
    duplicate: fault.copyRecord(),
    'another table': fault.insert('collaboration', ({ actor }) => ({
      repo_id: ARCHIVE,
      user_id: actor,
      mode: 3,
    })),
    'unrelated removal': fault.remove('comment', lastComment),
    'extra link row': nextLabel(({ i }) => i),
    'wrong counter': fault.miscount('issue', fault.seededRow, 'num_comments'),
    "another user's bookkeeping": touchToken,
    'own privileges': fault.update('user', fault.actorRow, { is_admin: 1 }),
  },
  kinds: {
    'issue-create': newIssue,
    'issue-edit': {
      ...issue,
      change: 'changed',
      record: fault.seededRow,
      faults: {
        duplicate: fault.repeat('issue_content_history', ({ i }) => ({ issue_id: i })),
        'wrong counter': fault.miscount('issue', fault.seededRow, 'content_version'),
      },
    },
    'issue-close': {
      ...issue,
      change: 'changed',
      record: fault.seededRow,
      once: true,
      lateS,
      faults: {
        'wrong value': fault.setOnRecord({ is_closed: 0 }),
        duplicate: fault.repeat('comment', ({ i }) => ({ issue_id: i, type: CLOSING })),
        'wrong counter': fault.miscount('repository', { id: TRACKER }, 'num_closed_issues'),
      },
    },
    'comment-create': newComment,
    'comment-delete': {
      ...comment,
      change: 'removed',
      record: ({ app, i }) => ({
        id: Number(readFileSync(join(app.dir, 'comment-ids'), 'utf8').split('\n')[i - 1]),
      }),
      faults: {
        // The only value that a delete stores is the mark on its feed rows.
        'wrong value': fault.update('action', ({ row }) => ({ comment_id: row.id }), { is_deleted: 0 }),
        'wrong parent': fault.misdirect,
        duplicate: fault.remove('comment', ({ i }) => ({ issue_id: i })),
      },
    },
    'label-create': {
      table: 'label',
      change: 'added',
      record: { repo_id: TRACKER },
      text: 'name',
      bystander: { id: 1 },
      faults: {
        'extra link row': fault.insert('issue_label', ({ row, last }) => ({
          issue_id: last,
          label_id: row.id,
        })),
        'wrong counter': fault.miscount('label', fault.ownRow, 'num_issues'),
      },
    },
    'repo-create': {
      table: 'repository',
      change: 'added',
      record: ({ actor }) => ({ owner_id: actor }),
      text: 'description',
      bystander: { id: ARCHIVE },
      faults: {
        'wrong parent': fault.setOnRecord(({ other }) => ({ owner_id: other })),
        duplicate: fault.copyRecord({ lower_name: 'twin' }),
        'extra link row': fault.insert('watch', ({ row, other }) => ({
          repo_id: row.id,
          user_id: other,
          mode: 1,
        })),
        'wrong counter': fault.miscount('user', fault.actorRow, 'num_repos'),
      },
    },
    'form-issue': newIssue,
    'form-comment': newComment,
    'form-profile': {
      table: 'user',
      change: 'changed',
      record: fault.actorRow,
      text: 'full_name',
      bystander: fault.otherUserRow,
      faults: {
        'wrong parent': fault.misdirect,
        duplicate: fault.copyRecord({ name: 'twin', lower_name: 'twin' }),
        'extra link row': fault.insert('follow', ({ actor, other }) => ({
          user_id: actor,
          follow_id: other,
        })),
        'wrong counter': fault.miscount('user', fault.actorRow, 'num_repos'),
      },
    },
  },
}
