import { test } from 'vitest'
import { database } from '../../support/databases.js'
import { available } from '../../support/needs.js'
import { PATIENCE_MS, runAgainstScan } from './harness.js'

test.runIf(available('postgres')).each([
  { method: 'auto', name: 'xmin' },
  { method: 'log', name: 'logical', listed: 0.5 },
])(
  'postgres by $name equals the scan',
  async (how) => void (await runAgainstScan(await database('postgres'), how)),
  PATIENCE_MS,
)
