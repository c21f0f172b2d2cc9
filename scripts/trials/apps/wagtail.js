import { USER_FAULTS } from '../django-users.js'
import * as fault from '../sql-faults.js'

// The seeded pages come after the home page, and the seeded users after the three actors.
const HOME = 3
const seeded = (i) => 3 + i
const last = (write) => ({ id: seeded(write.last) })
const page = { table: 'wagtailcore_page', text: 'title', bystander: last }
const logTwice = (table) => fault.repeat(table, ({ actor }) => ({ user_id: actor }))
const joinGroup = (userOf) =>
  fault.insert('auth_user_groups', (write) => ({ user_id: userOf(write), group_id: 1 }))

export default {
  instances: 1,
  users: { alice: 2, bob: 3 },
  learnFlags: ['--users', 'auth_user'],
  faults: {
    'another table': fault.update('wagtailcore_site', { port: 80 }, { hostname: 'elsewhere.test' }),
    'unrelated removal': fault.remove('auth_user_groups', (write) => ({ user_id: seeded(write.last) })),
    'extra link row': joinGroup(({ i }) => seeded(i)),
    'wrong counter': fault.miscount('wagtailcore_page', { id: HOME }, 'numchild'),
    ...USER_FAULTS,
  },
  kinds: {
    'page-create': {
      ...page,
      change: 'added',
      record: ({ i }) => ({ slug: `order-${i}` }),
      faults: {
        'wrong parent': fault.setOnRecord({ path: '00010ZZZ' }),
        duplicate: fault.copyRecord({ path: '000100010ZZZ', translation_key: '0'.repeat(32) }),
        // Too many rows refer to a page to remove it, so it is left unpublished.
        undone: fault.setOnRecord({ live: 0 }),
      },
    },
    'page-edit': {
      ...page,
      change: 'changed',
      record: ({ i }) => ({ id: seeded(i) }),
      text: 'draft_title',
      faults: {
        'wrong parent': fault.misdirect,
        duplicate: logTwice('wagtailcore_revision'),
      },
    },
    'page-unpublish': {
      ...page,
      change: 'changed',
      record: (write) => ({ id: seeded(write.last + write.i) }),
      once: true,
      faults: { 'wrong parent': fault.misdirect, duplicate: logTwice('wagtailcore_pagelogentry') },
    },
    'redirect-create': {
      table: 'wagtailredirects_redirect',
      change: 'added',
      record: ({ i }) => ({ old_path: `/old-${i}` }),
      text: 'redirect_link',
      bystander: { id: 1 },
      faults: { 'wrong parent': fault.setOnRecord({ site_id: 2 }), duplicate: fault.copyRecord() },
    },
    'user-edit': {
      table: 'auth_user',
      change: 'changed',
      record: ({ i }) => ({ id: seeded(i) }),
      text: 'last_name',
      bystander: last,
      faults: { 'wrong parent': fault.misdirect, duplicate: logTwice('wagtailcore_modellogentry') },
    },
  },
}
