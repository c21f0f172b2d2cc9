import { test } from 'vitest'
import { database } from '../../support/databases.js'
import { available } from '../../support/needs.js'
import { PATIENCE_MS, runAgainstScan } from './harness.js'

test.runIf(available('mysql')).each([
  { image: 'FULL', method: 'log', name: 'binlog', listed: 0.5 },
  { image: 'MINIMAL', method: 'log', name: 'binlog', seed: 7 },
])(
  'mysql by $name equals the scan, with $image row images',
  async ({ image, ...how }) =>
    void (await runAgainstScan(await database('mysql'), {
      ...how,
      sessionSql: `SET binlog_row_image = ${image}`,
    })),
  PATIENCE_MS,
)

test.runIf(available('mysql'))(
  'mysql by binlog equals the scan, with tables outside transactions',
  async () =>
    void (await runAgainstScan(await database('mysql'), {
      method: 'log',
      name: 'binlog',
      seed: 11,
      listed: 0.5,
      sessionSql: 'SET binlog_row_image = FULL',
      schemaSql: `ALTER TABLE events ENGINE=MyISAM; ALTER TABLE documents ENGINE=Aria;
        ALTER TABLE shifting ENGINE=MyISAM; ALTER TABLE special ENGINE=MEMORY`,
    })),
  PATIENCE_MS,
)
