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

// The seeded pages come after the home page, and the seeded users after the three actors.
const HOME = 3
const seeded = (i) => 3 + i
const last = (write) => ({ id: seeded(write.last) })
const page = { table: 'wagtailcore_page', text: 'title', bystander: last }
const logTwice = (table) => repeat(table, ({ actor }) => ({ user_id: actor }))
const joinGroup = (userOf) => insert('auth_user_groups', (write) => ({ user_id: userOf(write), group_id: 1 }))

export default {
  instances: 1,
  users: { alice: 2, bob: 3 },
  learnFlags: ['--users', 'auth_user'],
  faults: {
    'another table': update('wagtailcore_site', { port: 80 }, { hostname: 'elsewhere.test' }),
    'unrelated removal': remove('auth_user_groups', (write) => ({ user_id: seeded(write.last) })),
    'extra link row': joinGroup(({ i }) => seeded(i)),
    'wrong counter': miscount('wagtailcore_page', { id: HOME }, 'numchild'),
    "another user's bookkeeping": update(
      'auth_user',
      ({ other }) => ({ id: other }),
      () => ({ last_login: new Date().toISOString().replace('T', ' ').replace('Z', '000') }),
    ),
    'own privileges': update('auth_user', ({ actor }) => ({ id: actor }), { is_superuser: 0 }),
  },
  kinds: {
    'page-create': {
      ...page,
      change: 'added',
      record: ({ i }) => ({ slug: `order-${i}` }),
      faults: {
        'wrong parent': setOnRecord({ path: '00010ZZZ' }),
        duplicate: copyRecord({ path: '000100010ZZZ', translation_key: '0'.repeat(32) }),
        // Too many rows refer to a page to remove it, so it is left unpublished.
        undone: setOnRecord({ live: 0 }),
      },
    },
    'page-edit': {
      ...page,
      change: 'changed',
      record: ({ i }) => ({ id: seeded(i) }),
      text: 'draft_title',
      faults: {
        'wrong parent': misdirect,
        duplicate: logTwice('wagtailcore_revision'),
      },
    },
    'page-unpublish': {
      ...page,
      change: 'changed',
      record: (write) => ({ id: seeded(write.last + write.i) }),
      once: true,
      faults: { 'wrong parent': misdirect, duplicate: logTwice('wagtailcore_pagelogentry') },
    },
    'redirect-create': {
      table: 'wagtailredirects_redirect',
      change: 'added',
      record: ({ i }) => ({ old_path: `/old-${i}` }),
      text: 'redirect_link',
      bystander: { id: 1 },
      faults: { 'wrong parent': setOnRecord({ site_id: 2 }), duplicate: copyRecord() },
    },
    'user-edit': {
      table: 'auth_user',
      change: 'changed',
      record: ({ i }) => ({ id: seeded(i) }),
      text: 'last_name',
      bystander: last,
      faults: { 'wrong parent': misdirect, duplicate: logTwice('wagtailcore_modellogentry') },
    },
  },
}
