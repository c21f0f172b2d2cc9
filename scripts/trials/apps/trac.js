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

const ticket = { table: 'ticket', text: 'summary', bystander: ({ last }) => ({ id: last }) }
const commentOn = (ticketOf) => (write) => ({ ticket: ticketOf(write), field: 'comment' })
const ownComment = commentOn(({ row }) => row.id)
const commentAgain = async (sql, write) => {
  const comment = await sql.row('ticket_change', ownComment(write))
  await sql.insert('ticket_change', { ...comment, id: undefined, time: comment.time + 1 })
}

export default {
  instances: 1,
  users: { alice: 'alice', bob: 'bob' },
  learnFlags: ['--users', 'session.sid'],
  faults: {
    'another table': update('component', { name: 'component1' }, { owner: 'mallory' }),
    'unrelated removal': remove('version', { name: '1.0' }),
    'extra link row': insert('ticket_custom', ({ i }) => ({ ticket: i, name: 'stray', value: '1' })),
    'wrong counter': null,
    "another user's bookkeeping": update(
      'session',
      ({ other }) => ({ sid: other }),
      () => ({ last_visit: Math.floor(Date.now() / 1000) + 1 }),
    ),
    'own privileges': repeat('permission', ({ actor }) => ({ username: actor }), { action: 'CONFIG_VIEW' }),
  },
  kinds: {
    'ticket-create': {
      ...ticket,
      change: 'added',
      record: { type: 'defect' },
      faults: { 'wrong parent': setOnRecord({ milestone: 'milestone4' }), duplicate: copyRecord() },
    },
    'ticket-comment': {
      table: 'ticket_change',
      change: 'added',
      record: commentOn(({ i }) => i),
      text: 'newvalue',
      bystander: commentOn(() => 2),
      faults: {
        'wrong parent': setOnRecord(({ last }) => ({ ticket: last })),
        duplicate: copyRecord(({ row }) => ({ time: row.time + 1 })),
        'wrong counter': miscount('ticket_change', ({ row }) => ({ id: row.id }), 'oldvalue'),
      },
    },
    'ticket-close': {
      ...ticket,
      change: 'changed',
      record: ({ i, last }) => ({ id: last + i }),
      once: true,
      faults: {
        'wrong value': setOnRecord({ resolution: 'wontfix' }),
        'wrong parent': misdirect,
        duplicate: commentAgain,
        'wrong counter': miscount('ticket_change', ownComment, 'oldvalue'),
      },
    },
    'wiki-edit': {
      table: 'wiki',
      change: 'added',
      record: ({ i }) => ({ name: `Guide${i}` }),
      text: 'text',
      bystander: { name: 'WikiStart' },
      faults: {
        'wrong parent': setOnRecord({ name: 'Elsewhere' }),
        duplicate: copyRecord(({ row }) => ({ version: row.version + 1 })),
        'wrong counter': miscount('wiki', ({ row }) => ({ id: row.id }), 'version'),
      },
    },
    'milestone-create': {
      table: 'milestone',
      change: 'added',
      record: ({ i }) => ({ name: `Release ${i}` }),
      text: 'description',
      bystander: { name: 'milestone1' },
      faults: { 'wrong parent': null, duplicate: copyRecord({ name: 'Twin' }) },
    },
  },
}
