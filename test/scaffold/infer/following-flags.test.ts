// A flag that no recorded save had to set, and that follows something else in all older rows.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { C, U, verdicts } from './branches.js'

describe.each([true, false])('where the app keeps it right: %s', (isKept) => {
  test('a flag follows which of two numbers is greater', async () => {
    const schema = `${table('vehicles', 'odometer INTEGER, service_at INTEGER, due INTEGER', 20, '40 + n, 5000 * n, 5000 * n + iif(n % 4, 600 + n, -40), n % 4 = 0')}
      ${table('trips', 'vehicle_id INTEGER REFERENCES vehicles, km INTEGER', 20, '100 + n, 40 + n, 100 + n')}`
    const save = (sql, { vehicle_id, km }) => {
      sql('INSERT INTO trips VALUES (NULL, ?, ?)', vehicle_id, km)
      sql('UPDATE vehicles SET odometer = odometer + ? WHERE id = ?', km, vehicle_id)
      if (isKept) sql('UPDATE vehicles SET due = odometer >= service_at')
    }
    const saves = [
      [43, 45],
      [46, 210],
      [49, 133],
      [42, 590],
      [44, 900],
      [41, 700],
      [45, 605],
    ].map(([vehicle_id, km]) => ({ vehicle_id, km }))
    expect(await verdicts(schema, save, saves)).toEqual([C, C, U, U])
  })

  test("a parent's flag follows that of the rows which its children name", async () => {
    const schema = `${table('goods', 'hazardous INTEGER', 20, '10 + n, n % 5 = 0')}
      ${table('parcels', 'hazardous INTEGER', 30, '40 + n, n % 5 IN (1, 4)')}
      ${table('items', 'parcel_id INTEGER REFERENCES parcels, good_id INTEGER REFERENCES goods, units INTEGER', 60, '100 + n, 40 + (n + 1) / 2, 11 + n * 7 % 20, 1 + n % 4')}`
    const save = (sql, { parcel_id, good_id, units }) => {
      sql('INSERT INTO items VALUES (NULL, ?, ?, ?)', parcel_id, good_id, units)
      if (isKept && good_id % 5 === 0) sql('UPDATE parcels SET hazardous = 1 WHERE id = ?', parcel_id)
    }
    const saves = [
      [43, 14, 2],
      [48, 21, 5],
      [54, 28, 3],
      [43, 17, 2],
      [41, 20, 4],
      [45, 25, 2],
    ].map(([parcel_id, good_id, units]) => ({ parcel_id, good_id, units }))
    expect(await verdicts(schema, save, saves)).toEqual([C, C, U])
  })

  test('a flag follows whether the reverse row is there', async () => {
    const schema = `${table('people', 'name TEXT', 12, "10 + n, 'P' || n")}
      ${table('follows', 'from_id INTEGER REFERENCES people, to_id INTEGER REFERENCES people, mutual INTEGER', 12, '100 + n, 10 + n, 11 + n % 12, n % 2')}
      INSERT INTO follows SELECT id + 100, to_id, from_id, 1 FROM follows WHERE mutual;`
    const save = (sql, { from_id, to_id }) => {
      const back =
        isKept &&
        sql('UPDATE follows SET mutual = 1 WHERE from_id = ? AND to_id = ? RETURNING 1', to_id, from_id)
      sql('INSERT INTO follows VALUES (NULL, ?, ?, ?)', from_id, to_id, back ? 1 : 0)
    }
    const saves = [
      [12, 15],
      [13, 21],
      [16, 19],
      [14, 18],
      [15, 14],
    ].map(([from_id, to_id]) => ({ from_id, to_id }))
    expect(await verdicts(schema, save, saves)).toEqual([C, U])
  })
})
