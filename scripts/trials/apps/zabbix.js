import * as fault from '../sql-faults.js'

// Zabbix hands out ids itself, from a table of counters, so a stray row brings its own.
const STRAY = 900_000
const seeded = (i) => 20_000 + i
const lastHost = ({ last }) => ({ hostid: seeded(last) })
const host = { table: 'hosts', text: 'description', bystander: lastHost }
const joinGroup = (hostOf) =>
  fault.insert('hosts_groups', (write) => ({ hostgroupid: STRAY, hostid: hostOf(write), groupid: 4 }))
const skipId = (key) => fault.miscount('ids', { field_name: key }, 'nextid')

export default {
  instances: 2,
  users: { alice: 3, bob: 4 },
  learnFlags: ['--users', 'users'],
  faults: {
    'wrong parent': fault.setOnRecord(lastHost),
    'another table': fault.update('usrgrp', { usrgrpid: 8 }, { name: 'Visitors' }),
    'unrelated removal': fault.remove('hostmacro', lastHost),
    'extra link row': joinGroup(({ i }) => seeded(i)),
    'wrong counter': skipId('hostid'),
    "another user's bookkeeping": fault.update(
      'sessions',
      ({ other }) => ({ userid: other }),
      () => ({ lastaccess: Math.floor(Date.now() / 1000) + 1 }),
    ),
    'own privileges': fault.update('users', fault.actorRow, { roleid: 2 }),
  },
  kinds: {
    'host-create': {
      ...host,
      change: 'added',
      record: ({ i }) => ({ host: `web-${i}` }),
      children: { interface: 'hostid', hosts_groups: 'hostid' },
      faults: {
        'wrong parent': fault.update('hosts_groups', ({ row }) => ({ hostid: row.id }), { groupid: 4 }),
        duplicate: fault.copyRecord({ hostid: STRAY }),
        'extra link row': joinGroup(({ row }) => row.id),
      },
    },
    'host-edit': {
      ...host,
      change: 'changed',
      record: ({ i }) => ({ hostid: seeded(i) }),
      faults: {
        'wrong parent': fault.misdirect,
        duplicate: fault.repeat('auditlog', ({ actor }) => ({ userid: actor }), { auditid: 'c'.repeat(25) }),
      },
    },
    'item-create': {
      table: 'items',
      change: 'added',
      record: ({ i }) => ({ key_: `orders.${i}` }),
      text: 'name',
      bystander: { key_: 'agent.ping' },
      children: { item_rtdata: 'itemid' },
      faults: { duplicate: fault.copyRecord({ itemid: STRAY }), 'wrong counter': skipId('itemid') },
    },
    'macro-create': {
      table: 'hostmacro',
      change: 'added',
      record: ({ i }) => ({ macro: `{$LIMIT_${i}}` }),
      text: 'value',
      bystander: lastHost,
      faults: {
        duplicate: fault.copyRecord({ hostmacroid: STRAY, macro: '{$TWIN}' }),
        'wrong counter': skipId('hostmacroid'),
      },
    },
    'maintenance-delete': {
      table: 'maintenances',
      change: 'removed',
      record: fault.seededRow,
      text: 'description',
      bystander: fault.lastRow,
      children: { maintenances_groups: 'maintenanceid', maintenances_windows: 'maintenanceid' },
      faults: { 'wrong value': null, 'wrong parent': fault.misdirect, duplicate: fault.removeBystander },
    },
  },
}
