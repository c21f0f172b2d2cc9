import * as fault from '../sql-faults.js'

const issue = { table: '_issue', text: '_title', bystander: fault.lastRow }
const linkLastKeyword = (issueOf) =>
  fault.insert('issue_keyword', (write) => ({ nodeid: issueOf(write), linkid: write.last }))
const logTwice = fault.repeat('issue__journal', ({ row }) => ({ nodeid: row.id }))
// Roundup hands out ids itself, from a table of counters.
const skipId = (name) => fault.miscount('ids', { name }, 'num')

export default {
  instances: 1,
  users: { alice: 3, bob: 4 },
  learnFlags: ['--users', '_user'],
  faults: {
    'another table': fault.update('_priority', { id: 1 }, { _name: 'whenever' }),
    'unrelated removal': fault.remove('issue_keyword', ({ last }) => ({ nodeid: last })),
    'extra link row': linkLastKeyword(({ row }) => row.id),
    'wrong counter': skipId('issue'),
    "another user's bookkeeping": fault.update('_user', fault.otherUserRow, { _phone: '555' }),
    'own privileges': fault.update('_user', fault.actorRow, { _roles: 'Admin,Owner' }),
  },
  kinds: {
    'issue-create': {
      ...issue,
      change: 'added',
      record: { __retired__: 0 },
      faults: {
        'wrong parent': fault.setOnRecord(({ other }) => ({ _creator: other })),
        duplicate: fault.copyRecord(),
      },
    },
    'issue-edit': {
      ...issue,
      change: 'changed',
      record: fault.seededRow,
      faults: { 'wrong parent': fault.misdirect, duplicate: logTwice },
    },
    'issue-retire': {
      ...issue,
      change: 'changed',
      record: ({ i, last }) => ({ id: 2 * last + i }),
      once: true,
      faults: { 'wrong parent': fault.misdirect, duplicate: logTwice },
    },
    'keyword-create': {
      table: '_keyword',
      change: 'added',
      record: ({ i }) => ({ _name: `Café & crew ${i}` }),
      text: '_name',
      bystander: fault.lastRow,
      faults: {
        'wrong parent': fault.setOnRecord(({ other }) => ({ _creator: other })),
        duplicate: fault.copyRecord({ _name: 'Twin' }),
        'extra link row': linkLastKeyword(({ i }) => i),
        'wrong counter': skipId('keyword'),
      },
    },
    'form-note': {
      table: '_msg',
      change: 'added',
      record: { __retired__: 0 },
      text: '_summary',
      faults: {
        'wrong parent': fault.update(
          'issue_messages',
          ({ row }) => ({ linkid: row.id }),
          ({ last }) => ({ nodeid: last }),
        ),
        duplicate: fault.copyRecord(),
        'another row edited': fault.update('_issue', fault.lastRow, { _title: 'Overwritten' }),
        'extra link row': fault.insert('issue_messages', ({ row, last }) => ({
          nodeid: last,
          linkid: row.id,
        })),
        'wrong counter': skipId('msg'),
      },
    },
  },
}
