import { USER_FAULTS } from '../django-users.js'
import * as fault from '../sql-faults.js'

// The seeded users come after the three actors. Those for deletes come after those for edits.
const clerk = (i) => 3 + i
const ownLog = ({ actor }) => ({ user_id: actor })
const lastClerk = ({ last }) => ({ id: clerk(last) })
const joinLastGroup = (userOf) =>
  fault.insert('auth_user_groups', (write) => ({ user_id: userOf(write), group_id: write.last }))
const logTwice = fault.repeat('django_admin_log', ownLog)
const logElsewhere = fault.update('django_admin_log', ownLog, ({ last }) => ({ object_id: `${last}` }))

const user = { table: 'auth_user', bystander: lastClerk, children: { auth_user_groups: 'user_id' } }
const group = {
  table: 'auth_group',
  text: 'name',
  bystander: fault.lastRow,
  children: { auth_group_permissions: 'group_id' },
}
const extraPermission = fault.insert('auth_group_permissions', ({ row }) => ({
  group_id: row.id,
  permission_id: 20,
}))

export default {
  instances: 1,
  users: { alice: 2, bob: 3 },
  learnFlags: ['--users', 'auth_user'],
  faults: {
    'another table': fault.insert('django_content_type', { app_label: 'stray', model: 'stray' }),
    'unrelated removal': fault.remove('auth_user_groups', ({ last }) => ({ user_id: clerk(last) })),
    'extra link row': joinLastGroup(({ row }) => row.id),
    'wrong counter': null,
    ...USER_FAULTS,
  },
  kinds: {
    'user-create': {
      ...user,
      change: 'added',
      record: { is_staff: 0 },
      text: 'username',
      // A user has no parent, but is the parent of its log row.
      faults: { 'wrong parent': logElsewhere, duplicate: fault.copyRecord({ username: 'twin' }) },
    },
    'user-edit': {
      ...user,
      change: 'changed',
      record: ({ i }) => ({ id: clerk(i) }),
      text: 'last_name',
      faults: { 'wrong parent': fault.misdirect, duplicate: logTwice },
    },
    'user-join': {
      table: 'auth_user_groups',
      change: 'added',
      record: ({ i }) => ({ user_id: clerk(i) }),
      faults: {
        'wrong value': fault.setOnRecord(({ last }) => ({ group_id: last })),
        'wrong parent': fault.setOnRecord(({ last }) => ({ user_id: clerk(last) })),
        // A unique index forbids a second such link.
        duplicate: logTwice,
        'another row edited': fault.update('auth_user_groups', ({ last }) => ({ user_id: clerk(last) }), {
          group_id: 2,
        }),
        'extra link row': fault.insert('auth_user_groups', ({ row }) => ({
          user_id: row.user_id,
          group_id: 2,
        })),
      },
    },
    'user-delete': {
      ...user,
      change: 'removed',
      record: ({ i, last }) => ({ id: clerk(last + i) }),
      text: 'last_name',
      faults: {
        // The only value that a delete stores is the name in its log row.
        'wrong value': fault.update('django_admin_log', ownLog, { object_repr: 'someone' }),
        'wrong parent': fault.misdirect,
        duplicate: fault.removeBystander,
        // A foreign key forbids a link to the user that is gone.
        'extra link row': joinLastGroup(({ last }) => clerk(last)),
      },
    },
    'group-create': {
      ...group,
      change: 'added',
      record: ({ i }) => ({ name: `Café & "crew" ${i}` }),
      faults: {
        'wrong parent': fault.update(
          'auth_group_permissions',
          ({ row }) => ({ group_id: row.id }),
          ({ last }) => ({ group_id: last }),
        ),
        duplicate: fault.copyRecord({ name: 'Twin' }),
        'extra link row': extraPermission,
      },
    },
    'group-rename': {
      ...group,
      change: 'changed',
      record: fault.seededRow,
      faults: { 'wrong parent': fault.misdirect, duplicate: logTwice, 'extra link row': extraPermission },
    },
  },
}
