import { test } from 'vitest'
import { database } from '../../support/databases.js'
import { PATIENCE_MS, runAgainstScan } from './harness.js'
import { dialects } from './workload.js'

const upkeep = [
  ...dialects.sqlite.upkeep,
  'PRAGMA wal_checkpoint(RESTART)',
  'PRAGMA incremental_vacuum',
  'ANALYZE',
]

test.each([
  ['a log', 'PRAGMA journal_mode = WAL', 'PRAGMA wal_autocheckpoint = 200'],
  [
    'a log and small pages',
    'PRAGMA page_size = 512; PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL',
    '',
  ],
  ['a journal', 'PRAGMA page_size = 1024; PRAGMA auto_vacuum = INCREMENTAL', 'PRAGMA cache_size = 5'],
])(
  'the mirror of a SQLite file with %s equals the scan',
  async (_, setupSql, sessionSql) => {
    const app = await database('sqlite', setupSql)
    const listed = setupSql.includes('WAL') ? 0.5 : 0
    await runAgainstScan(app, { method: 'log', name: 'mirror', sessionSql, upkeep, listed })
  },
  PATIENCE_MS,
)
