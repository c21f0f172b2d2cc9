import * as fault from '../sql-faults.js'

// The worker looks for a job five times a second.
const lateS = 2

export default {
  instances: 1,
  users: { admin: 1, alice: 2, bob: 3 },
  learnFlags: ['--users', 'user'],
  faults: {
    'another table': fault.insert('tag', ({ i }) => ({ value: `stray-${i}` })),
    'unrelated removal': fault.remove('tag', fault.lastRow),
    // Its link tables have no id, and it keeps no counters.
    'extra link row': null,
    'wrong counter': null,
    "another user's bookkeeping": fault.update(
      'session',
      ({ other }) => ({ userId: other }),
      () => ({ updatedAt: new Date() }),
    ),
    'own privileges': fault.update('role', { code: 'staff' }, { permissions: 'Authenticated,SuperAdmin' }),
  },
  kinds: {
    'customer-create': {
      table: 'customer',
      change: 'added',
      record: ({ i }) => ({ emailAddress: `ase.${i}@example.test` }),
      text: 'lastName',
      bystander: fault.lastRow,
      children: { history_entry: 'customerId' },
      faults: {
        'wrong parent': fault.setOnRecord(({ other }) => ({ userId: other })),
        duplicate: fault.copyRecord({ userId: null }),
      },
    },
    'product-update': {
      table: 'product_translation',
      change: 'changed',
      record: ({ i }) => ({ baseId: i }),
      text: 'description',
      bystander: ({ last }) => ({ baseId: last }),
      lateS,
      faults: { 'wrong parent': fault.misdirect, duplicate: fault.copyRecord({ languageCode: 'de' }) },
    },
    'variants-reprice': {
      table: 'product_variant_price',
      change: 'changed',
      record: ({ i }) => ({ variantId: 3 * i - 2 }),
      bystander: ({ last }) => ({ variantId: 3 * last }),
      lateS,
      faults: {
        'wrong value': fault.setOnRecord(({ row }) => ({ price: row.price + 1 })),
        'wrong parent': fault.misdirect,
        duplicate: fault.copyRecord({ currencyCode: 'EUR' }),
        // The one variant of this product that the write leaves alone.
        'another row edited': fault.update('product_variant_price', ({ i }) => ({ variantId: 3 * i }), {
          price: 1,
        }),
      },
    },
  },
}
