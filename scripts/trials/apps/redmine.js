import * as fault from '../sql-faults.js'

const ADMIN = 1
const [TRACKER, ARCHIVE] = [1, 2]
const journalOf = (id) => ({ journalized_type: 'Issue', journalized_id: id })
const watch = (type, idOf) =>
  fault.insert('watchers', (write) => ({ watchable_type: type, watchable_id: idOf(write), user_id: ADMIN }))
const toArchive = fault.setOnRecord({ project_id: ARCHIVE })

const issue = { table: 'issues', text: 'subject', bystander: fault.lastRow }
const newIssue = {
  ...issue,
  change: 'added',
  record: { project_id: TRACKER },
  faults: {
    'wrong parent': toArchive,
    'extra link row': watch('Issue', ({ row }) => row.id),
    'wrong counter': fault.miscount('issues', fault.ownRow, 'lock_version'),
  },
}
const note = {
  table: 'journals',
  change: 'added',
  record: ({ i }) => journalOf(i),
  text: 'notes',
  bystander: ({ last }) => journalOf(last),
  faults: { 'wrong parent': fault.setOnRecord(({ last }) => ({ journalized_id: last })) },
}

export default {
  instances: 2,
  users: { alice: 5, bob: 6 },
  learnFlags: [
    '--users',
    'users',
    '--user-column',
    'tokens.user_id',
    '--user-column',
    'user_preferences.user_id',
  ],
  faults: {
    duplicate: fault.copyRecord(),
    'another table': fault.insert('issue_categories', { project_id: TRACKER, name: 'Stray' }),
    'unrelated removal': fault.remove('journals', ({ last }) => journalOf(last)),
    'extra link row': watch('Issue', ({ i }) => i),
    'wrong counter': fault.miscount('issues', fault.seededRow, 'lock_version'),
    // Redmine keeps UTC in columns that have no zone.
    "another user's bookkeeping": fault.update(
      'tokens',
      ({ other }) => ({ user_id: other, action: 'session' }),
      () => ({ updated_on: new Date().toISOString() }),
    ),
    'own privileges': fault.update('users', fault.actorRow, { admin: true }),
  },
  kinds: {
    'issue-create': newIssue,
    'issue-edit': {
      ...issue,
      change: 'changed',
      record: fault.seededRow,
      faults: { 'wrong parent': toArchive, duplicate: fault.repeat('journals', ({ i }) => journalOf(i)) },
    },
    'issue-note': note,
    'issue-delete': {
      ...issue,
      change: 'removed',
      record: ({ i, last }) => ({ id: last + i }),
      faults: {
        'wrong value': null,
        'wrong parent': fault.misdirect,
        duplicate: fault.removeBystander,
        'extra link row': watch('Issue', ({ row }) => row.id),
        'wrong counter': null,
      },
    },
    'subtask-create': {
      ...newIssue,
      faults: {
        'wrong parent': fault.setOnRecord(({ last }) => ({ parent_id: last, root_id: last })),
        'extra link row': watch('Issue', ({ row }) => row.id),
      },
    },
    'time-create': {
      table: 'time_entries',
      change: 'added',
      record: ({ i }) => ({ issue_id: i }),
      text: 'comments',
      bystander: { id: 1 },
      faults: {
        'wrong value': fault.setOnRecord(({ row }) => ({ hours: row.hours + 1 })),
        'wrong parent': fault.setOnRecord(({ last }) => ({ issue_id: last })),
      },
    },
    'wiki-edit': {
      table: 'wiki_contents',
      change: 'changed',
      record: ({ i }) => ({ page_id: i }),
      text: 'text',
      bystander: ({ last }) => ({ page_id: last }),
      faults: {
        'wrong parent': fault.misdirect,
        duplicate: fault.repeat('wiki_content_versions', ({ i }) => ({ page_id: i })),
        'extra link row': watch('WikiPage', ({ i }) => i),
        'wrong counter': fault.miscount('wiki_contents', fault.ownRow, 'version'),
      },
    },
    'project-create': {
      table: 'projects',
      change: 'added',
      record: { status: 1 },
      text: 'name',
      bystander: { id: ARCHIVE },
      faults: {
        'wrong parent': fault.setOnRecord({ parent_id: ARCHIVE }),
        'extra link row': fault.insert('members', ({ row, other }) => ({
          project_id: row.id,
          user_id: other,
        })),
        'wrong counter': null,
      },
    },
    'form-issue': newIssue,
    'form-note': note,
  },
}
