import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, onTestFinished, test } from 'vitest'
import { openDatabase } from '../../../src/sources/open-database.js'
import { resumeBaseline } from '../../../src/sources/saved/resume-baseline.js'
import { saveBaseline } from '../../../src/sources/saved/save-baseline.js'
import { project } from '../../support/cli.js'
import { database, engines } from '../../support/databases.js'
import { inOrder, scenarios, stage } from '../../support/random-writes.js'
import { brief, num } from '../shared/watching.js'

const setup = `
  CREATE TABLE kept (id int PRIMARY KEY, v varchar(20), price decimal(6, 2)); INSERT INTO kept VALUES (1, 'kept-value', 1.50);
  CREATE TABLE small (id varchar(20) PRIMARY KEY, a varchar(20), b varchar(20));
  INSERT INTO small VALUES ('secret-1', 'secret-a', 'secret-b'), ('secret-2', 'secret-a', NULL);
  CREATE TABLE large (id int PRIMARY KEY, v varchar(20)); INSERT INTO large VALUES (1, 'secret'), (2, 'x'), (3, 'y')`

async function baseline(engine = 'sqlite', sql = setup) {
  const app = await database(engine, sql)
  const file = join(project(), 'baseline.json')
  const common = {
    database: await openDatabase({ url: app.readerUrl }),
    binding: 'the-binding',
    skipTables: [],
  }
  const save = (options) =>
    saveBaseline(file, { ...common, keepValuesOf: ['kept'], maxRows: 2, surfaces: {}, ...options })
  const resume = async (options) => {
    const resumed = await resumeBaseline(file, { ...common, maxAgeS: 600, ...options })
    onTestFinished(() => resumed.watch?.close())
    return resumed
  }
  return { app, file, save, resume, saved: await save() }
}

test.each(engines)('%s: values, column hashes and row hashes each tell what they can', async (engine) => {
  const { app, file, resume, saved } = await baseline(engine)
  const text = readFileSync(file, 'utf8')
  expect(Object.keys(JSON.parse(text)).sort().join(' ')).toBe(
    'baseline_read_at execution_id salt schema_version state verifier_identity',
  )
  expect(text).not.toMatch(/secret|the-binding/)
  expect(statSync(file).mode & 0o777).toBe(0o600)
  await app.exec(`UPDATE kept SET v = 'new'; UPDATE small SET a = 'new' WHERE id = 'secret-1';
    DELETE FROM small WHERE id = 'secret-2'; UPDATE large SET v = 'new' WHERE id = 2; INSERT INTO large VALUES (4, 'z')`)
  const { watch, ...resumed } = await resume()
  expect(resumed).toMatchObject({ executionId: saved.executionId, openedAt: saved.openedAt, expired: false })
  const { changes, gaps, structure } = await watch.next()
  expect([...gaps, ...structure]).toEqual([])
  const sorted = inOrder(changes)
  expect(sorted).toMatchObject([
    { table: 'kept', columns: ['v'], before: { v: 'kept-value' }, after: { v: 'new' } },
    { table: 'large', change: 'added', after: { v: 'z' } },
    { table: 'large', key: { id: num(2) }, columns: [], uncompared: true },
    { table: 'small', key: { id: 'secret-1' }, columns: ['a'] },
    { table: 'small', change: 'removed', key: { '(hash)': expect.any(String) } },
  ])
  expect(sorted.slice(3).map(({ before }) => before)).toEqual([{ id: 'secret-1', b: 'secret-b' }, {}])
  await app.exec(`UPDATE large SET v = 'later' WHERE id = 3`)
  expect((await watch.next()).changes).toMatchObject([{ columns: ['v'], before: { v: 'y' } }])
})

test('in every form, exactly the rows written are reported', async () => {
  const { app, save, resume } = await baseline('sqlite', '')
  const holds = fc.asyncProperty(scenarios, async (scenario) => {
    const { play } = await stage(app, scenario)
    await save({ keepValuesOf: ['t2'], maxRows: 10 })
    const expected = await play(scenario.rounds.flat())
    const { changes } = await (await resume()).watch.next()
    const told = (list) =>
      list.map(({ table, change, after }) => JSON.stringify([table, change, after])).sort()
    expect(told(changes)).toEqual(told(expected))
  })
  await fc.assert(holds, { seed: 20_270_204, numRuns: 25, endOnFailure: true })
})

test('altered, dropped and formerly skipped tables', async () => {
  const { app, save, resume } = await baseline('sqlite', `${setup}; CREATE TABLE gone AS SELECT 1 AS v`)
  await save({ skipTables: ['kept'] })
  await app.exec(
    `ALTER TABLE small DROP a; UPDATE small SET b = 'new' WHERE b IS NULL; ALTER TABLE large DROP v; DROP TABLE gone`,
  )
  const period = await (await resume()).watch.next()
  expect(brief(period)).toEqual(['gone removed', 'small changed b'])
  expect(period.gaps.map(({ table }) => table)).toEqual(['kept', 'large'])
  expect(period.structure).toHaveLength(3)
})

test('surfaces come back as they were, with no database', async () => {
  const { save, resume } = await baseline()
  const surfaces = {
    '': { rows: [{ a: num('1.10'), b: 'x\ny\u2028' }] },
    none: { rows: [] },
    down: { gap: 'HTTP 500' },
  }
  expect((await save({ database: undefined, surfaces })).gaps).toEqual([
    { table: 'down', code: 'unreadable', reason: 'HTTP 500' },
  ])
  const resumed = await resume({ database: undefined, maxAgeS: -1 })
  expect([resumed.surfaces, resumed.expired, resumed.watch]).toEqual([surfaces, true, undefined])
})

test('a baseline works once, and a refusal does not use it up', async () => {
  const { file, save, resume } = await baseline()
  const original = readFileSync(file)
  const other = await openDatabase({ url: (await database('sqlite')).url })
  for (const wrong of [{ binding: 'other' }, { database: other }, { database: undefined }]) {
    await expect(resume(wrong)).rejects.toMatchObject({ code: 'baseline-mismatch' })
  }
  expect(existsSync(`${file}.used`)).toBe(false)
  const race = await Promise.allSettled([resume(), resume(), resume()])
  expect(race.map(({ reason }) => reason?.code ?? 'won').sort()).toEqual([
    'baseline-used',
    'baseline-used',
    'won',
  ])
  await save()
  await resume()
  writeFileSync(file, original)
  await expect(resume()).rejects.toMatchObject({ code: 'baseline-used' })
})

test('a file that was cut, edited or written by something else is refused', async () => {
  const { file, resume } = await baseline()
  const text = readFileSync(file, 'utf8')
  const lines = text.split('\n').slice(0, -1)
  const spoiled = [
    ...lines.map((_, index) => lines.slice(0, index).join('\n')),
    ...lines.map((_, index) => lines.toSpliced(index, 1).join('\n')),
    text.slice(0, -20),
    text + text,
    text.replace('kept-value', 'other-value'),
    text.replace(/"baseline_read_at":"\d/, '"baseline_read_at":"3'),
    '{}',
  ]
  for (const content of spoiled) {
    writeFileSync(file, content)
    await expect(resume()).rejects.toMatchObject({ code: 'baseline-damaged', place: { file } })
  }
  writeFileSync(file, text.replace('effect-baseline/v1', 'effect-baseline/v2'))
  await expect(resume()).rejects.toMatchObject({ code: 'baseline-version' })
})

test('an unreadable database leaves the old file as it was', async () => {
  const { file, save } = await baseline()
  const original = readFileSync(file, 'utf8')
  const missing = await openDatabase({ url: `sqlite:${file}.missing` })
  await expect(save({ database: missing })).rejects.toMatchObject({ name: 'UnreadableError' })
  expect(readFileSync(file, 'utf8')).toBe(original)
})
