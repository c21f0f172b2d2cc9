import {
  copyRecord,
  insert,
  miscount,
  misdirect,
  remove,
  repeat,
  setOnRecord,
  update,
} from '../sql-faults.js'

const issue = { table: '_issue', text: '_title', bystander: ({ last }) => ({ id: last }) }
const linkLastKeyword = (issueOf) =>
  insert('issue_keyword', (write) => ({ nodeid: issueOf(write), linkid: write.last }))
const logTwice = repeat('issue__journal', ({ row }) => ({ nodeid: row.id }))
// Roundup hands out ids itself, from a table of counters.
const skipId = (name) => miscount('ids', { name }, 'num')

export default {
  instances: 1,
  users: { alice: 3, bob: 4 },
  learnFlags: ['--users', '_user'],
  faults: {
    'another table': update('_priority', { id: 1 }, { _name: 'whenever' }),
    'unrelated removal': remove('issue_keyword', ({ last }) => ({ nodeid: last })),
    'extra link row': linkLastKeyword(({ row }) => row.id),
    'wrong counter': skipId('issue'),
    "another user's bookkeeping": update('_user', ({ other }) => ({ id: other }), { _phone: '555' }),
    'own privileges': update('_user', ({ actor }) => ({ id: actor }), { _roles: 'Admin,Owner' }),
  },
  kinds: {
    'issue-create': {
      ...issue,
      change: 'added',
      record: { __retired__: 0 },
      faults: {
        'wrong parent': setOnRecord(({ other }) => ({ _creator: other })),
        duplicate: copyRecord(),
      },
    },
    'issue-edit': {
      ...issue,
      change: 'changed',
      record: ({ i }) => ({ id: i }),
      faults: { 'wrong parent': misdirect, duplicate: logTwice },
    },
    'issue-retire': {
      ...issue,
      change: 'changed',
      record: ({ i, last }) => ({ id: 2 * last + i }),
      once: true,
      faults: { 'wrong parent': misdirect, duplicate: logTwice },
    },
    'keyword-create': {
      table: '_keyword',
      change: 'added',
      record: ({ i }) => ({ _name: `Café & crew ${i}` }),
      text: '_name',
      bystander: ({ last }) => ({ id: last }),
      faults: {
        'wrong parent': setOnRecord(({ other }) => ({ _creator: other })),
        duplicate: copyRecord({ _name: 'Twin' }),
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
        'wrong parent': update(
          'issue_messages',
          ({ row }) => ({ linkid: row.id }),
          ({ last }) => ({ nodeid: last }),
        ),
        duplicate: copyRecord(),
        'another row edited': update('_issue', ({ last }) => ({ id: last }), { _title: 'Overwritten' }),
        'extra link row': insert('issue_messages', ({ row, last }) => ({ nodeid: last, linkid: row.id })),
        'wrong counter': skipId('msg'),
      },
    },
  },
}
