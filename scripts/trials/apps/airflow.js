import * as fault from '../sql-faults.js'

const variable = {
  table: 'variable',
  text: 'description',
  bystander: ({ last }) => ({ key: `setting_${last}` }),
}
const lastDag = ({ last }) => ({ dag_id: `report_${last}` })
const logTwice = fault.repeat('log', { owner: 'alice' })

export default {
  instances: 2,
  users: { alice: 1, bob: 2 },
  learnFlags: ['--users', 'ab_user'],
  faults: {
    'another table': fault.update('ab_role', { name: 'Public' }, { name: 'Everyone' }),
    'unrelated removal': fault.remove('variable', variable.bystander),
    'extra link row': fault.insert('dag_tag', ({ i }) => ({ name: 'stray', dag_id: `report_${i}` })),
    'wrong counter': fault.miscount('ab_user', fault.actorRow, 'login_count'),
    "another user's bookkeeping": fault.miscount('ab_user', fault.otherUserRow, 'login_count'),
    'own privileges': fault.repeat('ab_user_role', ({ actor }) => ({ user_id: actor }), { role_id: 3 }),
  },
  kinds: {
    'variable-create': {
      ...variable,
      change: 'added',
      record: ({ i }) => ({ key: `limit_${i}` }),
      faults: { 'wrong parent': null, duplicate: fault.copyRecord({ key: 'twin' }) },
    },
    'variable-edit': {
      ...variable,
      change: 'changed',
      record: ({ i }) => ({ key: `setting_${i}` }),
      faults: { 'wrong parent': fault.misdirect, duplicate: logTwice },
    },
    'pool-delete': {
      table: 'slot_pool',
      change: 'removed',
      record: ({ i }) => ({ pool: `workers_${i}` }),
      text: 'description',
      bystander: ({ last }) => ({ pool: `workers_${last}` }),
      faults: { 'wrong value': null, 'wrong parent': fault.misdirect, duplicate: fault.removeBystander },
    },
    'dag-pause': {
      table: 'dag',
      change: 'changed',
      record: ({ i }) => ({ dag_id: `report_${i}` }),
      once: true,
      text: 'owners',
      bystander: lastDag,
      faults: { 'wrong parent': fault.misdirect, duplicate: logTwice },
    },
    'run-trigger': {
      table: 'dag_run',
      change: 'added',
      record: ({ i }) => ({ run_id: `manual_${i}` }),
      children: { dag_run_note: 'dag_run_id' },
      faults: {
        'wrong value': fault.update('dag_run_note', ({ row }) => ({ dag_run_id: row.id }), {
          content: 'Other',
        }),
        'wrong parent': fault.update(
          'dag_run_note',
          ({ row }) => ({ dag_run_id: row.id }),
          ({ other }) => ({ user_id: other }),
        ),
        duplicate: fault.copyRecord({ run_id: 'twin', execution_date: '2020-01-01 00:00:00.000000' }),
        // Its task instances refer to the run, so it is left failed.
        undone: fault.setOnRecord({ state: 'failed' }),
        'another row edited': fault.update('dag', lastDag, { owners: 'Overwritten' }),
      },
    },
  },
}
