import * as fault from '../sql-faults.js'

const ticket = { table: 'ticket', text: 'summary', bystander: fault.lastRow }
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
    'another table': fault.update('component', { name: 'component1' }, { owner: 'mallory' }),
    'unrelated removal': fault.remove('version', { name: '1.0' }),
    'extra link row': fault.insert('ticket_custom', ({ i }) => ({ ticket: i, name: 'stray', value: '1' })),
    'wrong counter': null,
    "another user's bookkeeping": fault.update(
      'session',
      ({ other }) => ({ sid: other }),
      () => ({ last_visit: Math.floor(Date.now() / 1000) + 1 }),
    ),
    'own privileges': fault.repeat('permission', ({ actor }) => ({ username: actor }), {
      action: 'CONFIG_VIEW',
    }),
  },
  kinds: {
    'ticket-create': {
      ...ticket,
      change: 'added',
      record: { type: 'defect' },
      faults: {
        'wrong parent': fault.setOnRecord({ milestone: 'milestone4' }),
        duplicate: fault.copyRecord(),
      },
    },
    'ticket-comment': {
      table: 'ticket_change',
      change: 'added',
      record: commentOn(({ i }) => i),
      text: 'newvalue',
      bystander: commentOn(() => 2),
      faults: {
        'wrong parent': fault.setOnRecord(({ last }) => ({ ticket: last })),
        duplicate: fault.copyRecord(({ row }) => ({ time: row.time + 1 })),
        'wrong counter': fault.miscount('ticket_change', fault.ownRow, 'oldvalue'),
      },
    },
    'ticket-close': {
      ...ticket,
      change: 'changed',
      record: ({ i, last }) => ({ id: last + i }),
      once: true,
      faults: {
        'wrong value': fault.setOnRecord({ resolution: 'wontfix' }),
        'wrong parent': fault.misdirect,
        duplicate: commentAgain,
        'wrong counter': fault.miscount('ticket_change', ownComment, 'oldvalue'),
      },
    },
    'wiki-edit': {
      table: 'wiki',
      change: 'added',
      record: ({ i }) => ({ name: `Guide${i}` }),
      text: 'text',
      bystander: { name: 'WikiStart' },
      faults: {
        'wrong parent': fault.setOnRecord({ name: 'Elsewhere' }),
        duplicate: fault.copyRecord(({ row }) => ({ version: row.version + 1 })),
        'wrong counter': fault.miscount('wiki', fault.ownRow, 'version'),
      },
    },
    'milestone-create': {
      table: 'milestone',
      change: 'added',
      record: ({ i }) => ({ name: `Release ${i}` }),
      text: 'description',
      bystander: { name: 'milestone1' },
      faults: { 'wrong parent': null, duplicate: fault.copyRecord({ name: 'Twin' }) },
    },
  },
}
