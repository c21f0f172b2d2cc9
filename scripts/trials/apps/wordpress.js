// The tables named here are views that scripts/apps/wordpress/seed.php makes.
import * as fault from '../sql-faults.js'

const LAST_TAG = 10
const postId = (i) => 100 + i
const commentId = (i) => 1 + i
const seededPost = ({ i }) => ({ id: postId(i) })
const tagWithLast = (postOf) =>
  fault.insert('last_tag_links', (write) => ({ id: postOf(write), term_taxonomy_id: LAST_TAG }))
const setting = (userOf, key, value) =>
  fault.update('usermeta', (write) => ({ user_id: userOf(write), meta_key: key }), { meta_value: value })

const post = { table: 'posts', text: 'post_title', bystander: ({ last }) => ({ id: postId(last) }) }
const postFaults = {
  'wrong parent': fault.setOnRecord(({ other }) => ({ post_author: other })),
  'extra link row': tagWithLast(({ row }) => row.id),
  'wrong counter': fault.miscount('posts', fault.ownRow, 'comment_count'),
}
const comment = {
  table: 'comments',
  text: 'comment_content',
  bystander: ({ last }) => ({ id: commentId(last) }),
}

export default {
  instances: 2,
  users: { alice: 2, bob: 3 },
  learnFlags: ['--users', 'wp_users', '--user-column', 'wp_usermeta.user_id'],
  faults: {
    duplicate: fault.copyRecord(),
    'another table': fault.update('options', { option_name: 'users_can_register' }, { option_value: '1' }),
    'unrelated removal': fault.remove('comments', ({ last }) => ({ id: commentId(2 * last) })),
    'extra link row': tagWithLast(({ i }) => postId(i)),
    'wrong counter': fault.miscount('posts', seededPost, 'comment_count'),
    "another user's bookkeeping": setting(({ other }) => other, 'session_tokens', 'a:0:{}'),
    'own privileges': setting(({ actor }) => actor, 'wp_capabilities', 'a:1:{s:13:"administrator";b:1;}'),
  },
  kinds: {
    'post-create': {
      ...post,
      change: 'added',
      record: { post_type: 'post' },
      faults: {
        ...postFaults,
        'wrong counter': fault.miscount('term_taxonomy', ({ i }) => ({ id: 2 + (i % 3) }), 'count'),
      },
    },
    'post-edit': {
      ...post,
      change: 'changed',
      record: seededPost,
      faults: { ...postFaults, duplicate: fault.repeat('posts', ({ row }) => ({ post_parent: row.id })) },
    },
    'post-trash': {
      ...post,
      change: 'changed',
      record: ({ i, last }) => ({ id: postId(last + i) }),
      once: true,
      faults: {
        ...postFaults,
        'wrong value': fault.setOnRecord({ post_status: 'draft' }),
        duplicate: fault.repeat('postmeta', ({ row }) => ({ post_id: row.id })),
      },
    },
    'comment-delete': {
      ...comment,
      change: 'removed',
      record: ({ i }) => ({ id: commentId(i) }),
      faults: { 'wrong value': null, 'wrong parent': fault.misdirect, duplicate: fault.removeBystander },
    },
    'form-comment': {
      ...comment,
      change: 'added',
      record: ({ i }) => ({ comment_post_ID: postId(i) }),
      faults: { 'wrong parent': fault.setOnRecord(({ last }) => ({ comment_post_ID: postId(last) })) },
    },
    'form-tag': {
      table: 'terms',
      change: 'added',
      record: { term_group: 0 },
      text: 'name',
      bystander: { id: LAST_TAG },
      faults: {
        'wrong parent': fault.update('term_taxonomy', ({ row }) => ({ term_id: row.id }), {
          taxonomy: 'category',
        }),
        'wrong counter': fault.miscount('term_taxonomy', ({ row }) => ({ term_id: row.id }), 'count'),
      },
    },
    'form-profile': {
      table: 'users',
      change: 'changed',
      record: fault.actorRow,
      text: 'user_url',
      bystander: fault.otherUserRow,
      faults: {
        'wrong value': setting(({ actor }) => actor, 'last_name', 'Someone'),
        'wrong parent': fault.misdirect,
        duplicate: fault.repeat('usermeta', ({ actor }) => ({ user_id: actor, meta_key: 'first_name' })),
        'wrong counter': null,
      },
    },
  },
}
