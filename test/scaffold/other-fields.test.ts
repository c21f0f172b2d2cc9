// A JSON client may send other fields than the recordings did, or fewer.
import { expect, test } from 'vitest'
import { bad, judged, table } from './small-app.js'

const [C, ASSUMED, UNREAD] = ['CONFIRMED', 'UNCERTAIN pin-differs', 'UNCERTAIN value-unaccounted']
const NAMES = ['Ada Vale', 'Bo Reed', 'Cy Moor']
const CONTACTS = table(
  'contacts',
  'name TEXT, city TEXT, job_title TEXT, state TEXT',
  12,
  "40 + n, 'Person ' || n, 'Town ' || n, 'Job ' || n, iif(n % 2, 'open', 'shut')",
)
const columnOf = (field) => field.replace('T', '_t')

test('an edit may leave a field out, or send another text of the record', async () => {
  const handle = ({ path, json, bug }, sql) => {
    const fields = { ...json.contact, ...(bug === 'wipe' && { city: null }) }
    for (const [field, value] of Object.entries(fields))
      if (field !== bug) sql(`UPDATE contacts SET ${columnOf(field)} = ? WHERE id = ?`, value, path.slice(3))
    if (bug === 'stray') sql("UPDATE contacts SET job_title = 'None' WHERE id = ?", path.slice(3))
  }
  const patch = (id, contact) => ({ method: 'PATCH', path: `/c/${id}`, json: { contact } })
  const requests = [
    ...NAMES.map((name, at) => patch(41 + at, { name, city: `City of ${name.slice(-4)}` })),
    patch(44, { name: 'Di' }),
    patch(45, { job_title: 'Welder' }),
    patch(46, { city: 'Cork', job_title: null }),
    bad(patch(47, { name: 'Ed', job_title: 'Buyer' }), 'job_title'),
    bad(patch(48, { name: 'Flo' }), 'wipe'),
    patch(49, { name: 'Gus', city: 'Split', state: 'gone' }),
    bad(patch(50, { name: 'Hal', city: 'Turku' }), 'stray'),
  ]
  expect(await judged(CONTACTS, handle, requests)).toEqual([
    C,
    C,
    C,
    ASSUMED,
    ASSUMED,
    UNREAD,
    expect.stringMatching(/^REFUTED/),
  ])
})

test('a field that the app blanked where it was left out is not taken to stay', async () => {
  const handle = ({ path, json, bug }, sql) =>
    sql(
      `UPDATE contacts SET name = ?, city = coalesce(?, ${bug ? 'city' : "''"}) WHERE id = ?`,
      json.name,
      json.city ?? null,
      path.slice(3),
    )
  const requests = ['Bergen', 'Porto', undefined, undefined, undefined].map((city, at) =>
    bad({ method: 'PATCH', path: `/c/${41 + at}`, json: { name: `${NAMES[at % 3]} ${at}`, city } }, at === 4),
  )
  expect(await judged(CONTACTS, handle, requests)).toEqual([C, 'REFUTED value-differs'])
})

test('a new record may have another text, named in the style of the rest', async () => {
  const handle = ({ json, bug }, sql) =>
    sql(
      "INSERT INTO contacts VALUES (NULL, ?, ?, ?, 'open')",
      json.name,
      json.city,
      bug ? null : (json.jobTitle ?? null),
    )
  const save = (name, more) => ({
    json: { name, city: `City of ${name.slice(-2)}`, sendMail: false, ...more },
  })
  const requests = [
    ...NAMES.map((name) => save(name)),
    save('Di'),
    save('Ed', { jobTitle: 'Buyer' }),
    bad(save('Flo', { jobTitle: 'Cook' })),
  ]
  expect(await judged(CONTACTS, handle, requests)).toEqual([C, C, ASSUMED])
})

test('a word that is stored as one of the codes that older rows hold', async () => {
  const codes = { low: 10, normal: 20, high: 30, urgent: 40 }
  const handle = ({ json, bug }, sql) =>
    sql('INSERT INTO tasks VALUES (NULL, ?, ?)', json.title, bug ? 20 : codes[json.priority])
  const requests = ['low', 'high', 'normal', 'high', 'low', 'urgent'].map((priority, at) =>
    bad({ json: { title: `Task of ${NAMES[at % 3]} ${at}`, priority } }, at === 4),
  )
  const schema = table('tasks', 'title TEXT, priority INTEGER', 8, "n, 'Old ' || n, 10 + 10 * (n % 4)")
  expect(await judged(schema, handle, requests)).toEqual([
    C,
    'REFUTED value-differs',
    'UNCERTAIN cannot-evaluate',
  ])
})

test("a new record's profile may lack a field that older ones lack, or have another", async () => {
  const schema = `${table('accounts', 'email TEXT', 3, "n, n || '@example.test'")}
    ${table('profiles', 'account_id INTEGER REFERENCES accounts, name TEXT, phone TEXT, motto TEXT', 3, "n, n, 'Person ' || n, NULL, NULL")}`
  const handle = ({ json: { email, name, phone = null, motto = null }, bug }, sql) => {
    const account = sql('INSERT INTO accounts VALUES (NULL, ?)', email)
    sql('INSERT INTO profiles VALUES (NULL, ?, ?, ?, ?)', account, name, bug ? 'None' : phone, motto)
  }
  const save = (name, more) => ({
    json: { email: `${name.slice(0, 2)}@example.test`, name, phone: `Line of ${name.slice(-2)}`, ...more },
  })
  const requests = [
    ...NAMES.map((name) => save(name)),
    save('Di', { phone: undefined }),
    save('Ed', { motto: 'Onwards' }),
    bad(save('Flo', { phone: undefined })),
    bad(save('Gus')),
  ]
  expect(await judged(schema, handle, requests)).toEqual([C, C, ASSUMED, 'REFUTED value-differs'])
})

test("an index's copy of a field stays where an edit leaves the field out", async () => {
  const schema = `${CONTACTS} ${table('cards', 'contact_id INTEGER REFERENCES contacts, name TEXT, city TEXT')}
    INSERT INTO cards SELECT NULL, id, name, city FROM contacts;`
  const handle = ({ path, json, bug }, sql) => {
    for (const [field, value] of Object.entries(json)) {
      sql(`UPDATE contacts SET ${field} = ? WHERE id = ?`, value, path.slice(3))
      if (!bug) sql(`UPDATE cards SET ${field} = ? WHERE contact_id = ?`, value, path.slice(3))
    }
  }
  const patch = (id, json) => ({ method: 'PATCH', path: `/c/${id}`, json })
  const requests = [
    ...NAMES.map((name, at) => patch(41 + at, { name, city: `City of ${name.slice(-4)}` })),
    patch(44, { name: 'Di' }),
    bad(patch(45, { city: 'Cork' })),
  ]
  expect(await judged(schema, handle, requests)).toEqual([C, ASSUMED])
})

test('a further field is not taken where a history names each recorded one', async () => {
  const schema = CONTACTS + table('audits', 'contact_id INTEGER REFERENCES contacts, field TEXT, value TEXT')
  const handle = ({ path, json }, sql) => {
    for (const [field, value] of Object.entries(json)) {
      sql(`UPDATE contacts SET ${field} = ? WHERE id = ?`, value, path.slice(3))
      if (field !== 'job_title') sql('INSERT INTO audits VALUES (NULL, ?, ?, ?)', path.slice(3), field, value)
    }
  }
  const patch = (id, json) => ({ method: 'PATCH', path: `/c/${id}`, json })
  const requests = [
    ...NAMES.map((name, at) => patch(41 + at, { name, city: `City of ${name.slice(-4)}` })),
    patch(44, { name: 'Di', city: 'Cork' }),
    patch(45, { name: 'Ed', city: 'Split', job_title: 'Welder' }),
  ]
  expect(await judged(schema, handle, requests)).toEqual([C, UNREAD])
})
