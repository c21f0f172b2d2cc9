import {
  copyRecord,
  insert,
  misdirect,
  remove,
  removeBystander,
  repeat,
  setOnRecord,
  update,
} from '../sql-faults.js'

// The seeded users come after the three actors. Those for deletes come after those for edits.
const clerk = (i) => 3 + i
const ownLog = ({ actor }) => ({ user_id: actor })
const lastClerk = ({ last }) => ({ id: clerk(last) })
const joinLastGroup = (userOf) =>
  insert('auth_user_groups', (write) => ({ user_id: userOf(write), group_id: write.last }))
const logTwice = repeat('django_admin_log', ownLog)
const logElsewhere = update('django_admin_log', ownLog, ({ last }) => ({ object_id: `${last}` }))

const user = { table: 'auth_user', bystander: lastClerk, children: { auth_user_groups: 'user_id' } }
const group = {
  table: 'auth_group',
  text: 'name',
  bystander: ({ last }) => ({ id: last }),
  children: { auth_group_permissions: 'group_id' },
}
const extraPermission = insert('auth_group_permissions', ({ row }) => ({
  group_id: row.id,
  permission_id: 20,
}))

export default {
  instances: 1,
  users: { alice: 2, bob: 3 },
  learnFlags: ['--users', 'auth_user'],
  faults: {
    'another table': insert('django_content_type', { app_label: 'stray', model: 'stray' }),
    'unrelated removal': remove('auth_user_groups', ({ last }) => ({ user_id: clerk(last) })),
    'extra link row': joinLastGroup(({ row }) => row.id),
    'wrong counter': null,
    "another user's bookkeeping": update(
      'auth_user',
      ({ other }) => ({ id: other }),
      () => ({ last_login: new Date().toISOString().replace('T', ' ').replace('Z', '000') }),
    ),
    'own privileges': update('auth_user', ({ actor }) => ({ id: actor }), { is_superuser: 0 }),
  },
  kinds: {
    'user-create': {
      ...user,
      change: 'added',
      record: { is_staff: 0 },
      text: 'username',
      // A user has no parent, but is the parent of its log row.
      faults: { 'wrong parent': logElsewhere, duplicate: copyRecord({ username: 'twin' }) },
    },
    'user-edit': {
      ...user,
      change: 'changed',
      record: ({ i }) => ({ id: clerk(i) }),
      text: 'last_name',
      faults: { 'wrong parent': misdirect, duplicate: logTwice },
    },
    'user-join': {
      table: 'auth_user_groups',
      change: 'added',
      record: ({ i }) => ({ user_id: clerk(i) }),
      faults: {
        'wrong value': setOnRecord(({ last }) => ({ group_id: last })),
        'wrong parent': setOnRecord(({ last }) => ({ user_id: clerk(last) })),
        // A unique index forbids a second such link.
        duplicate: logTwice,
        'another row edited': update('auth_user_groups', ({ last }) => ({ user_id: clerk(last) }), {
          group_id: 2,
        }),
        'extra link row': insert('auth_user_groups', ({ row }) => ({ user_id: row.user_id, group_id: 2 })),
      },
    },
    'user-delete': {
      ...user,
      change: 'removed',
      record: ({ i, last }) => ({ id: clerk(last + i) }),
      text: 'last_name',
      faults: {
        // The only value that a delete stores is the name in its log row.
        'wrong value': update('django_admin_log', ownLog, { object_repr: 'someone' }),
        'wrong parent': misdirect,
        duplicate: removeBystander,
        // A foreign key forbids a link to the user that is gone.
        'extra link row': joinLastGroup(({ last }) => clerk(last)),
      },
    },
    'group-create': {
      ...group,
      change: 'added',
      record: ({ i }) => ({ name: `Café & "crew" ${i}` }),
      faults: {
        'wrong parent': update(
          'auth_group_permissions',
          ({ row }) => ({ group_id: row.id }),
          ({ last }) => ({ group_id: last }),
        ),
        duplicate: copyRecord({ name: 'Twin' }),
        'extra link row': extraPermission,
      },
    },
    'group-rename': {
      ...group,
      change: 'changed',
      record: ({ i }) => ({ id: i }),
      faults: { 'wrong parent': misdirect, duplicate: logTwice, 'extra link row': extraPermission },
    },
  },
}
