import { describe, expect, onTestFinished, test } from 'vitest'
import { engines } from '../support/databases.js'
import { expectCollateral, expectConfirmed, expectIndeterminate, expectRefuted, load } from './check.js'
import { clinic, match, noteWritten, SAVE } from './clinic.js'
import { restApp } from './rest-app.js'

const LOG = "INSERT INTO log (note_id, line) SELECT max(id), 'saved' FROM notes;"
const byQuery = { kind: 'record_written', count_new_only: true, match }
const appendOnlyLog = { frame: { database: { allow_tables: ['log'] } } }

const triggers = {
  sqlite: 'CREATE TRIGGER spy AFTER DELETE ON patients BEGIN DELETE FROM log; END',
  postgres:
    'CREATE TRIGGER spy BEFORE UPDATE ON patients FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()',
  mysql: 'CREATE TRIGGER spy AFTER DELETE ON patients FOR EACH ROW DELETE FROM log',
}

describe.each(engines)('on %s', (engine) => {
  test.each([
    [
      'another record is edited in place',
      "UPDATE notes SET body = 'edited' WHERE id = 1",
      { table: 'notes', change: 'changed', columns: ['body'], target: false },
    ],
    [
      'a stray row lands in a table that no effect names',
      'INSERT INTO billing (amount) VALUES (999)',
      { table: 'billing', change: 'added', target: false },
    ],
    [
      'the new row fills an undeclared column',
      "UPDATE notes SET flag = 'vip' WHERE id = 3",
      { table: 'notes', change: 'added', columns: ['flag'], target: true },
    ],
    [
      'a row is added and deleted inside the window',
      'INSERT INTO billing (amount) VALUES (999); DELETE FROM billing',
      { table: 'billing', row: false },
    ],
    [
      "a row is added and deleted beside the write's own",
      `${SAVE} DELETE FROM notes WHERE id = 4`,
      { table: 'notes', row: false },
    ],
    ['a trigger is created', triggers[engine], { row: false, table: expect.stringMatching(/spy|patients/) }],
    ['a table is altered', 'ALTER TABLE billing ADD COLUMN memo TEXT', { table: 'billing', row: false }],
    [
      'text goes from 0042 to 42',
      "UPDATE patients SET phone = '42' WHERE id = 1",
      { table: 'patients', change: 'changed', columns: ['phone'] },
    ],
    [
      'text goes from empty to NULL',
      'UPDATE patients SET phone = NULL WHERE id = 3',
      { table: 'patients', change: 'changed', columns: ['phone'] },
    ],
    [
      'an old record that fits the new-only selector is deleted',
      'DELETE FROM notes WHERE id = 2',
      { table: 'notes', change: 'removed' },
    ],
    [
      'a NULL becomes empty text',
      "UPDATE patients SET phone = '' WHERE id = 2",
      { table: 'patients', change: 'changed', columns: ['phone'] },
    ],
  ])('%s', async (_title, damage, move) => {
    const app = await clinic(engine, "INSERT INTO patients VALUES (3, 'Cy', '')")
    expectConfirmed(await app.check(SAVE))
    expectCollateral(await app.check(SAVE + damage), move)
  })

  test('an old row of an append-only table is edited', async () => {
    const app = await clinic(engine)
    expectConfirmed(await app.check(SAVE + LOG, appendOnlyLog))
    const result = await app.check(`${SAVE + LOG} UPDATE log SET line = 'edited' WHERE id = 1`, appendOnlyLog)
    expectCollateral(result, { table: 'log', change: 'changed', columns: ['line'] })
  })

  test.each([
    [
      "the read covers one patient, and another's row is edited",
      "UPDATE notes SET body = 'x' WHERE id = 1",
      'notes',
    ],
    ['a stray row lands in a table that no query covers', LOG, 'log'],
  ])('%s', async (_title, damage, table) => {
    const app = await clinic(engine)
    const contract = {
      verifier: app.sql('SELECT * FROM notes WHERE patient_id = 1'),
      effects: [byQuery],
      frame: { database: app.frameDatabase({ views: { notes: '' } }) },
    }
    expectConfirmed(await app.checkWith(SAVE, contract))
    expectCollateral(await app.checkWith(SAVE + damage, contract), { table, target: false })
  })
})

describe('over REST', () => {
  test.each([
    [
      'another record is edited in place',
      (records) => Object.assign(records[0], { note: 'edited' }),
      { change: 'changed', columns: ['note'], target: false },
    ],
    [
      'text goes from 0042 to 42',
      (records) => Object.assign(records[0], { code: '42' }),
      { change: 'changed', columns: ['code'] },
    ],
    [
      'text goes from empty to null',
      (records) => Object.assign(records[0], { note: null }),
      { change: 'changed', columns: ['note'] },
    ],
    [
      'an old record that fits the new-only selector is deleted',
      (records) => records.splice(1, 1),
      { change: 'removed' },
    ],
  ])('%s', async (_title, damage, move) => {
    const app = await restApp([{ id: 1, patient: 'p2', note: '', code: '0042' }])
    expectConfirmed(await app.check(() => app.add()))
    expectCollateral(await app.check(() => [app.add(), damage(app.records)]), move)
  })
})

describe.each(['related', 'side_records'])('a side row that is owed under %s', (key) => {
  const SIDE = 'INSERT INTO log (note_id) SELECT max(id) FROM notes;'

  async function owing() {
    const app = await clinic('sqlite')
    const related = [{ table: 'log', change: 'added', link: { note_id: { same_as: 'note.id' } } }]
    const surfaces = { notes: app.sql('SELECT * FROM notes'), log: app.sql('SELECT * FROM log') }
    const contracts = {
      related: app.contract({ frame: { related } }),
      side_records: {
        verifier: { kind: 'surfaces', surfaces },
        effects: [{ ...byQuery, probe: 'surface=notes' }],
        frame: {
          database: app.frameDatabase({ views: { notes: 'notes', log: 'log' } }),
          side_records: [{ surface: 'log', link_field: 'note_id', of_surface: 'notes', of_field: 'id' }],
        },
      },
    }
    expectConfirmed(await app.checkWith(SAVE + SIDE, contracts[key]))
    return async (sql) => {
      const result = await app.checkWith(SAVE + sql, contracts[key])
      expect(result).toMatchObject({ verdict: 'REFUTED', effects: [{ verdict: 'CONFIRMED' }] })
      expect(new Set(result.frame.moves.map(({ table }) => table))).toEqual(new Set(['log']))
      return result.frame.moves
    }
  }

  test('it fills an undeclared column', async () => {
    const save = await owing()
    expect(await save(LOG)).toContainEqual(
      expect.objectContaining({ columns: expect.arrayContaining(['line']) }),
    )
  })

  test.each([
    ['missing', '', { row: false }],
    ['doubled', SIDE + SIDE, { row: true, change: 'added' }],
  ])('it is %s', async (_name, sql, move) => {
    const save = await owing()
    expect(await save(sql)).toContainEqual(expect.objectContaining(move))
  })
})

describe.each(['a table', 'a query'])('two effects on %s', (place) => {
  const BOTH = "UPDATE patients SET name = 'Anna' WHERE id = 1; UPDATE patients SET phone = '7' WHERE id = 2;"
  const edits = [
    ['1', 'name', 'Anna'],
    ['2', 'phone', '7'],
  ]

  async function edit(sql) {
    const app = await clinic('sqlite')
    if (place === 'a query') {
      const effects = edits.map(([id, field, value]) => ({
        kind: 'field_equals',
        match: { id },
        field,
        value,
      }))
      return app.checkWith(sql, { verifier: app.sql('SELECT * FROM patients'), effects })
    }
    const updated = { kind: 'record_updated', table: 'patients' }
    const effects = edits.map(([id, field, value]) => ({
      ...updated,
      match: { id },
      columns: { [field]: value },
    }))
    return app.check(sql, { effects })
  }

  test("they do not flag each other's targets", async () => {
    expectConfirmed(await edit(BOTH))
  })

  test('someone else changes a declared field of the target', async () => {
    expectConfirmed(await edit(BOTH))
    expectRefuted(await edit(`${BOTH} UPDATE patients SET name = 'Hanna' WHERE id = 1`), 'conflicting')
  })

  test("a neighbouring declared row borrows the target's changeable field", async () => {
    expectConfirmed(await edit(BOTH))
    const result = await edit(`${BOTH} UPDATE patients SET name = 'Anna' WHERE id = 2`)
    expectCollateral(result, { change: 'changed', columns: ['name'], target: true })
  })
})

test('frame.attribution is refused by name, so that it explains no change', async () => {
  const app = await clinic('sqlite')
  const attribution = { kind: 'record_field', actor_field: 'by', self: ['1'] }
  await expect(load(app.contract({ frame: { attribution } }))).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringMatching(/attribution.*not supported/),
  })
})

describe('while time passes', () => {
  // SQLite is written synchronously, so these timers keep their order on a loaded machine.
  function keepRunning(app, sql) {
    const timer = setInterval(() => app.exec(sql), 5)
    onTestFinished(() => clearInterval(timer))
  }

  test.each([
    ['a stray row', LOG, (result) => expectCollateral(result, { table: 'log', change: 'added' })],
    ['a duplicate', SAVE, (result) => expectRefuted(result, 'conflicting', { observedCount: 2 })],
  ])('a job writes %s after the verdict, before the recheck', async (_name, job, expectStop) => {
    const app = await clinic('sqlite')
    const keys = { frame: { database: { recheck_after_s: 0.8 } } }
    expectConfirmed(await app.check(SAVE, keys))
    const save = () => app.exec(SAVE).then(() => void setTimeout(() => app.exec(job), 500))
    expectStop(await app.check(save, keys))
  })

  test('the database never stops changing', async () => {
    const app = await clinic('sqlite', 'INSERT INTO billing (amount) VALUES (0)')
    const keys = { frame: { database: { settle_s: 0.1, settle_attempts: 2 } } }
    expectConfirmed(await app.check(SAVE, keys))
    const save = () => app.exec(SAVE).then(() => keepRunning(app, 'UPDATE billing SET amount = amount + 1'))
    const result = await app.check(save, keys)
    expectIndeterminate(result, /settle|still changing|kept changing/)
    expect(result.frame.status).toBe('not_checked')
  })

  test('only a log table grows between the settle reads', async () => {
    const app = await clinic('sqlite')
    const keys = { frame: { database: { allow_tables: ['log'], settle_s: 0.1 } } }
    expectConfirmed(await app.check(() => app.exec(SAVE).then(() => keepRunning(app, LOG)), keys))
    expect((await app.query('SELECT id FROM log')).length).toBeGreaterThan(0)
  })
})

describe('an account that sees too little', () => {
  const asReader = (app) => ({ verifier: { kind: 'database', url: app.readerUrl }, effects: [noteWritten] })

  if (engines.includes('mysql')) {
    test('it cannot see triggers, and one is created', async () => {
      const app = await clinic('mysql')
      expectConfirmed(await app.check(SAVE, asReader(app)))
      expectIndeterminate(await app.check(SAVE + triggers.mysql, asReader(app)), /grant TRIGGER/)
      await app.exec(`GRANT TRIGGER ON ${app.name}.* TO ${app.reader}`)
      expectCollateral(await app.check(`${SAVE} DROP TRIGGER spy`, asReader(app)), {
        row: false,
        table: 'spy',
      })
    })
  }

  if (engines.includes('postgres')) {
    test.each([
      ['it may not read a table', (app) => `REVOKE SELECT ON payments FROM ${app.reader}`],
      ['row security shows it none of five rows', () => 'ALTER TABLE payments ENABLE ROW LEVEL SECURITY'],
    ])('%s', async (_title, hide) => {
      const app = await clinic('postgres', 'CREATE TABLE payments AS SELECT generate_series(1, 5) AS id')
      expectConfirmed(await app.check(SAVE, asReader(app)))
      await app.exec(hide(app))
      expectIndeterminate(await app.check(SAVE, asReader(app)), /payments/)
    })
  }
})
