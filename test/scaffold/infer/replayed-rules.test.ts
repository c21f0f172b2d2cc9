// Older rows contradict a rule of the check for a group of records that no recording was in.
import { describe, expect, test } from 'vitest'
import { chanceOfSplit } from '../../../src/infer/rules/regularities.js'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U] = ['CONFIRMED', 'INDETERMINATE']
const TEXTS = ['first visit', 'called ahead', 'bring papers', 'second floor', 'by the door', 'ring twice']
const withTexts = (ids) => ids.map((id, at) => ({ id, text: TEXTS[at] }))

/** Infers a check from the first three saves, and gives the verdicts of the others. */
async function verdicts(schema, save, saves) {
  const { verdict } = await app(schema, save)(...saves.slice(0, 3))
  const found = []
  for (const one of saves.slice(3)) found.push(await verdict(one))
  return found
}

/** The fourth save is like the recorded ones. The fifth is in the group, whether or not the app heeds that. */
async function expectGuard(schema, saveOf, saves) {
  for (const heeds of [true, false]) expect(await verdicts(schema, saveOf(heeds), saves)).toEqual([C, U])
}

test('the chance of a split is that of a shuffle', () => {
  expect(chanceOfSplit([...'aaabb'], [true, true, true, false, false])).toBeCloseTo(1 / 10)
  expect(chanceOfSplit([...'aabb'], [true, true, false, false])).toBeCloseTo(2 / 6)
  expect(chanceOfSplit([...'aabb'], [true, false, false, false])).toBe(1)
})

describe('a copied address', () => {
  const customers = (address) =>
    table(
      'customers',
      'email TEXT, billing TEXT',
      30,
      `40 + n, ${address}, iif(n > 20, 'ap' || n || '@b.example', NULL)`,
    )
  const SCATTERED = "char(97 + n % 26, 97 + n * 7 % 26) || (n * 37) || '@a.example'"
  const invoices = (
    address,
  ) => `${table('invoices', 'customer_id INTEGER REFERENCES customers, text TEXT, sent_to TEXT')}
    INSERT INTO invoices SELECT id + 300, id, 'I' || id, ${address} FROM customers;`
  const saveOf =
    (heeds) =>
    (sql, { id, text }) =>
      sql(
        `INSERT INTO invoices SELECT NULL, id, ?, ${heeds ? 'coalesce(billing, email)' : 'email'} FROM customers WHERE id = ?`,
        text,
        id,
      )

  test.each([
    ['a lookup', SCATTERED],
    ['a template', "'c' || (40 + n) || '@a.example'"],
  ])('that is %s gives way to a second one of the parent', async (_, address) => {
    const schema = customers(address) + invoices('coalesce(billing, email)')
    await expectGuard(schema, saveOf, withTexts([43, 45, 48, 52, 65]))
  })

  test("needs no guard where only one customer's has been edited since", async () => {
    const schema = `${customers(SCATTERED)} UPDATE customers SET billing = NULL WHERE id <> 65; ${invoices('email')}
      INSERT INTO invoices SELECT id + 100, 65, 'J' || id, '' FROM invoices LIMIT 9;
      UPDATE invoices SET sent_to = 'former@a.example' WHERE customer_id = 65;`
    expect(await verdicts(schema, saveOf(false), withTexts([43, 45, 48, 52, 65]))).toEqual([C, C])
  })

  test("is guarded for each of a list's items", async () => {
    const schema = `${customers(SCATTERED)} ${table('mailings', 'text TEXT', 30, "500 + n, 'M' || n")}
      ${table('letters', 'mailing_id INTEGER REFERENCES mailings, customer_id INTEGER REFERENCES customers, sent_to TEXT')}
      INSERT INTO letters SELECT id + 700, id + 460, id, coalesce(billing, email) FROM customers;`
    const saveOf =
      (heeds) =>
      (sql, { customer_ids, text }) => {
        const mailing = sql('INSERT INTO mailings VALUES (NULL, ?)', text)
        for (const id of customer_ids)
          sql(
            `INSERT INTO letters SELECT NULL, ?, id, ${heeds ? 'coalesce(billing, email)' : 'email'} FROM customers WHERE id = ?`,
            mailing,
            id,
          )
      }
    const lists = [
      [43, 47],
      [45, 41, 50],
      [48, 44],
      [52, 53],
      [54, 65],
    ]
    await expectGuard(
      schema,
      saveOf,
      lists.map((customer_ids, at) => ({ customer_ids, text: TEXTS[at] })),
    )
  })
})

test("a related row's reference goes with a cell two references away", async () => {
  const schema = `${table('staff', 'manager_id INTEGER REFERENCES staff, deputy_id INTEGER REFERENCES staff', 24, '40 + n, iif(n > 4, 41 + n % 4, NULL), iif(n = 4, 43, NULL)')}
    ${table('expenses', 'staff_id INTEGER REFERENCES staff, text TEXT', 20, "300 + n, 44 + n, 'E' || n")}
    ${table('approvals', 'expense_id INTEGER REFERENCES expenses, approver_id INTEGER REFERENCES staff', 20, '500 + n, 300 + n, min(41 + n % 4, 43)')}`
  const saveOf =
    (heeds) =>
    (sql, { id, text }) =>
      sql(
        `INSERT INTO approvals SELECT NULL, ?, ${heeds ? 'coalesce(m.deputy_id, m.id)' : 'm.id'} FROM staff s JOIN staff m ON m.id = s.manager_id WHERE s.id = ?`,
        sql('INSERT INTO expenses VALUES (NULL, ?, ?)', id, text),
        id,
      )
  await expectGuard(schema, saveOf, withTexts([48, 49, 50, 52, 51]))
})

describe('a related row', () => {
  const schemaOf = (has) => `${table('patients', 'quiet INTEGER', 30, '40 + n, n > 20')}
    ${table('visits', 'patient_id INTEGER REFERENCES patients, text TEXT, note TEXT', 30, "300 + n, 40 + n, 'V' || n, iif(n % 3, 'N' || n, '')")}
    ${table('reminders', 'visit_id INTEGER REFERENCES visits')}
    INSERT INTO reminders SELECT id + 400, id FROM visits WHERE ${has};`
  const saveOf = (isDue) => (sql, sent) => {
    const visit = sql('INSERT INTO visits VALUES (NULL, ?, ?, ?)', sent.id, sent.text, sent.note)
    if (isDue(sent)) sql('INSERT INTO reminders VALUES (NULL, ?)', visit)
  }
  const saves = withTexts([43, 45, 48, 52, 65]).map((one, at) => ({
    ...one,
    note: `Ask at desk ${'ABCDE'[at]}`,
  }))

  test("is missing under a parent's flag", async () => {
    await expectGuard(schemaOf('patient_id <= 60'), (heeds) => saveOf(({ id }) => !heeds || id <= 60), saves)
  })

  test('is missing where a sent field is empty', async () => {
    const some = [...saves.slice(0, 4), { ...saves[4], note: '' }]
    await expectGuard(schemaOf("note <> ''"), (heeds) => saveOf(({ note }) => !heeds || note), some)
  })

  test('needs no guard where it is missing here and there', async () => {
    expect(
      await verdicts(
        schemaOf('id % 4'),
        saveOf(() => true),
        saves,
      ),
    ).toEqual([C, C])
  })
})

test('rows of another type say nothing about a sent field that is empty', async () => {
  const schema = table(
    'posts',
    'type TEXT, title TEXT, note TEXT, points INTEGER',
    30,
    "n, iif(n % 2, 'comment', 'event'), 'T' || n, iif(n % 2, 'N' || n, ''), 25 * (n % 2)",
  )
  const save = (sql, { title, note }) =>
    sql("INSERT INTO posts VALUES (NULL, 'comment', ?, ?, 25)", title, note)
  const saves = ['Ask at A', 'Ask at B', 'Ask at C', ''].map((note, at) => ({ note, title: TEXTS[at] }))
  expect(await verdicts(schema, save, saves)).toEqual([C])
})

test.each(['datetime', 'date'])("a flag goes with whether the parent's %s had passed", async (form) => {
  const schema = `${table('tasks', 'due TEXT', 20, `40 + n, ${form}(iif(n > 12, '2020-03-01', '2090-03-01'), n || ' days')`)}
    ${table('answers', 'task_id INTEGER REFERENCES tasks, text TEXT, late INTEGER, made_at DATETIME', 20, "300 + n, 40 + n, 'A' || n, n > 16, datetime(iif(n > 16, '2020-05-01', '2020-01-01'), n || ' hours')")}`
  const saveOf =
    (heeds) =>
    (sql, { id, text }) =>
      sql("INSERT INTO answers VALUES (NULL, ?, ?, ?, datetime('now'))", id, text, Number(heeds && id > 52))
  await expectGuard(schema, saveOf, withTexts([43, 45, 48, 50, 54]))
})

describe("an id that equalled another table's", () => {
  const schemaOf = (rate) => `${table('services', 'name TEXT', 20, "n, 'S' || n")}
    ${table('rates', 'name TEXT', 40, "n, 'R' || n")}
    ${table('charges', 'service_id INTEGER REFERENCES services, text TEXT, rate_id INTEGER REFERENCES rates', 20, `300 + n, n, 'C' || n, ${rate}`)}`
  const save = (sql, { service_id: id, text }) =>
    sql('INSERT INTO charges VALUES (NULL, ?, ?, ?)', id, text, id > 9 ? id + 20 : id)
  const saves = [3, 5, 7, 9, 12].map((service_id, at) => ({ service_id, text: TEXTS[at] }))

  test('is pinned to the stretch in which older rows agree', async () => {
    expect(await verdicts(schemaOf('iif(n > 9, n + 20, n)'), save, saves)).toEqual([C, U])
  })

  test('makes a draft if there is no such stretch', async () => {
    const { misses } = await app(schemaOf('iif(n % 2, n, n + 20)'), save)(...saves.slice(0, 3))
    expect(misses).toEqual([expect.stringContaining('differs from it in older rows')])
  })
})

test('an action that only filled an empty reference does not cover a filled one', async () => {
  const schema = `${table('people', 'name TEXT', 9, "70 + n, 'P' || n")}
    ${table('assets', 'holder_id INTEGER REFERENCES people', 24, '40 + n, iif(n > 20, 71, NULL)')}`
  const save = (sql, { id, person_id }) => sql('UPDATE assets SET holder_id = ? WHERE id = ?', person_id, id)
  const saves = [43, 45, 48, 52, 62].map((id, at) => ({ id, person_id: 73 + at }))
  expect(await verdicts(schema, save, saves)).toEqual([C, U])
})

test('a hold on the parent is a bar', async () => {
  const schema = `${table('customers', 'credit_hold INTEGER', 20, '40 + n, n > 17')}
    ${table('charges', 'customer_id INTEGER REFERENCES customers, text TEXT')}`
  const save = (sql, { id, text }) => sql('INSERT INTO charges VALUES (NULL, ?, ?)', id, text)
  expect(await verdicts(schema, save, withTexts([43, 45, 48, 52, 59]))).toEqual([C, U])
})

test.each([
  ['depth', 'CONFIRMED'],
  ['has_notes', 'INDETERMINATE'],
])('where older rows with no notes have another %s, a write with none is %s', async (column, verdict) => {
  const older = "n, 'Task ' || n, iif(n % 3, 'Some old notes ' || n, ''), n % 3 > 0"
  const schema = table('tasks', `title TEXT, notes TEXT, ${column} INTEGER`, 60, older)
  const save = (sql, { title, notes }) => sql('INSERT INTO tasks VALUES (NULL, ?, ?, 1)', title, notes)
  const saves = ['Ask at A', 'Ask at B', 'Ask at C', ''].map((notes, at) => ({ notes, title: TEXTS[at] }))
  expect(await verdicts(schema, save, saves)).toEqual([verdict])
})
