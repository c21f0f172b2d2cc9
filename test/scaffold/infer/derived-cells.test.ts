// Older rows show that a cell follows from other rows, and no recorded save had to move it. A write that has to is
// undecided, whether the app moves the cell or leaves it stale.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U, R] = ['CONFIRMED', 'INDETERMINATE', 'REFUTED']

/** The verdicts of the saves after the first three. They must be the same with the app's upkeep and without it. */
async function verdicts(schema, upkeep, save, saves, segments = {}) {
  const runs = []
  for (const spoil of [upkeep, '']) {
    const { verdict } = await app(`${schema} ${upkeep};`, save, segments)(...saves.slice(0, 3))
    const found = []
    for (const one of saves.slice(3)) found.push(await verdict(one, spoil))
    runs.push(found)
  }
  expect(runs[1]).toEqual(runs[0])
  return runs[0]
}

describe("a product's cell that follows from its variants", () => {
  // Product 40 + n has the variants 100 + n, 200 + n and 300 + n, at about 2000, 1000 and 3000. Product 99 has none.
  const schema = `${table('products', 'name TEXT, kept', 20, "40 + n, 'P' || n, NULL")}
    INSERT INTO products VALUES (99, 'New', NULL);
    ${table('variants', 'product_id INTEGER REFERENCES products, label TEXT, price INTEGER', 20, "100 + n, 40 + n, 'first ' || n, 2000 + 7 * n")}
    INSERT INTO variants SELECT id + 100, product_id, 'second ' || id, price - 1000 FROM variants;
    INSERT INTO variants SELECT id + 200, product_id, 'third ' || id, price + 1000 FROM variants WHERE id < 200;`
  const keep = (what, rest = '') =>
    `UPDATE products SET kept = (SELECT ${what} FROM variants WHERE product_id = products.id ${rest})`
  const [least, greatest, newest] = [
    keep('min(price)'),
    keep('max(price)'),
    keep('label', 'ORDER BY id DESC'),
  ]
  const add = (sql, { product_id, label, price }) =>
    sql('INSERT INTO variants VALUES (NULL, ?, ?, ?)', product_id, label, price)
  const added = (...pairs) =>
    pairs.map(([product_id, price]) => ({ product_id, label: `size ${product_id}x`, price }))
  const remove = (sql, { variant_id }) => sql('DELETE FROM variants WHERE id = ?', variant_id)
  const removed = (...ids) => ids.map((variant_id) => ({ variant_id }))
  const edit = (sql, { variant_id, ...columns }) => {
    for (const [column, value] of Object.entries(columns))
      sql(`UPDATE variants SET ${column} = ? WHERE id = ?`, value, variant_id)
  }
  const edited = (column, ...pairs) => pairs.map(([variant_id, value]) => ({ variant_id, [column]: value }))

  test('a new variant is no new least, and not the first', async () => {
    const saves = added([43, 1510], [45, 2620], [47, 3730], [48, 1800], [49, 1063], [50, 500], [99, 1900])
    expect(await verdicts(schema, least, add, saves)).toEqual([C, C, U, U])
  })

  test('a new variant is a new least, if each recorded one was', async () => {
    const save = (sql, sent) => add(sql, sent) && sql(least)
    const { verdict } = await app(`${schema} ${least};`, save)(...added([43, 510], [45, 620], [47, 730]))
    const [cheap, dear] = added([48, 800], [49, 1900])
    expect([await verdict(cheap), await verdict(dear)]).toEqual([C, U])
  })

  test.each([
    ['greatest', greatest],
    ['newest', newest],
  ])('a deleted variant is not the %s', async (_, upkeep) => {
    expect(await verdicts(schema, upkeep, remove, removed(103, 205, 107, 209, 310))).toEqual([C, U])
  })

  test('an edited price neither was nor becomes the least, unless it stays', async () => {
    const saves = edited('price', [103, 2510], [305, 1620], [107, 3730], [108, 1800], [209, 1500], [110, 500])
    expect(await verdicts(schema, least, edit, saves)).toEqual([C, U, U])
    const forms = [...saves.slice(0, 3), { variant_id: 209, price: 1063 }].map((one) => ({
      ...one,
      label: `size ${one.price * 3}x`,
    }))
    expect(await verdicts(schema, least, edit, forms)).toEqual([C])
  })

  test('an edited label is not that of the newest', async () => {
    const saves = edited(
      'label',
      [103, 'red one'],
      [205, 'tan one'],
      [107, 'big one'],
      [208, 'a b'],
      [309, 'c d'],
    )
    expect(await verdicts(schema, newest, edit, saves)).toEqual([C, U])
  })

  test('a variant that moves is the least under neither product', async () => {
    const saves = edited('product_id', [103, 52], [305, 54], [107, 56], [108, 57], [219, 41], [110, 99])
    expect(await verdicts(schema, least, edit, saves)).toEqual([C, U, U])
  })

  test('a price that was always sent back unchanged stays so, where the product holds the sum', async () => {
    const saves = [3, 5, 7, 8, 9].map((n) => ({
      variant_id: 100 + n,
      label: `size ${n * 31}x`,
      price: n === 9 ? 1234 : 2000 + 7 * n,
    }))
    expect(await verdicts(schema, keep('sum(price)'), edit, saves)).toEqual([C, U])
  })

  test('no item of a list is a new least', async () => {
    const save = (sql, { product_id, label, price }) => {
      for (const at of label.keys()) add(sql, { product_id, label: label[at], price: price[at] })
    }
    const saves = [
      [1510, 2777],
      [2620, 1444, 3999],
      [3730, 1888],
      [1800, 2900],
      [1800, 500],
    ].map((price, n) => ({
      product_id: 43 + 2 * n,
      label: price.map((one) => `size ${one * 3 + n}x`),
      price,
    }))
    expect(await verdicts(schema, least, save, saves)).toEqual([C, U])
  })

  test('a variant without a product needs no sibling', async () => {
    const loose = `${schema} INSERT INTO variants VALUES (400, NULL, 'loose one', 700);`
    const saves = removed(103, 305, 107, 400, 209)
    expect(await verdicts(loose, least, remove, saves)).toEqual([C, U])
  })

  test('labels that look like numbers now and then rank nothing', async () => {
    const seed = `UPDATE variants SET label = id WHERE id BETWEEN 200 AND 299; ${least};`
    const { verdict } = await app(schema + seed, remove)(...removed(103, 305, 107))
    expect(await verdict({ variant_id: 109 })).toBe(C)
  })

  test('a cell that is named for the creation of its product follows nothing', async () => {
    const seed = `${least}; ALTER TABLE products RENAME kept TO created_unix;`
    const { verdict } = await app(schema + seed, remove)(...removed(103, 305, 107))
    expect(await verdict({ variant_id: 209 })).toBe(C)
  })

  test('a cell that moves for no reason is still refuted', async () => {
    const { verdict } = await app(`${schema} ${least};`, remove)(...removed(103, 305, 107))
    expect(await verdict({ variant_id: 109 }, 'UPDATE products SET kept = 1 WHERE id = 49')).toBe(R)
  })

  test.each([
    ['one older product contradicts it', `${least}; UPDATE products SET kept = 5 WHERE id = 60`, 103],
    [
      'products hold such a value before their first variant',
      `${least}; INSERT INTO products VALUES (97, 'A', 310), (98, 'B', 420)`,
      103,
    ],
    [
      'the first variant notes it under the same name',
      `${keep('label', 'ORDER BY id')}; ALTER TABLE products RENAME kept TO label`,
      203,
      109,
    ],
    ['a recorded save left it', least, 203],
  ])('there is no guard if %s', async (_, seed, first, last = 209) => {
    const { verdict } = await app(`${schema} ${seed};`, remove)(...removed(first, 305, 307))
    expect(await verdict({ variant_id: last })).toBe(C)
  })
})

test('a renamed page has no older redirects whose paths hold its slug', async () => {
  const schema = `${table('pages', 'slug TEXT', 20, "40 + n, 'page-' || n")}
    ${table('redirects', 'page_id INTEGER REFERENCES pages, old_path TEXT, path TEXT', 10, "100 + n, 50 + n, '/old-' || n, ''")}`
  const upkeep = "UPDATE redirects SET path = (SELECT '/' || slug FROM pages WHERE id = page_id)"
  const save = (sql, { page_id, slug }) => {
    sql("INSERT INTO redirects SELECT NULL, id, '/' || slug, '/' || ? FROM pages WHERE id = ?", slug, page_id)
    sql('UPDATE pages SET slug = ? WHERE id = ?', slug, page_id)
  }
  const saves = ['amber-bay', 'cedar-hill', 'onyx-isle', 'kelp-cove', 'pine-ridge'].map((slug, n) => ({
    page_id: 43 + 2 * n,
    slug,
  }))
  expect(await verdicts(schema, upkeep, save, saves, { page_id: 'pages' })).toEqual([C, U])
})

test("a parent that repeats its latest child's amount does not pin the sent date", async () => {
  const schema =
    table('staff', 'salary INTEGER', 20, 'n, 50000 + 700 * n') +
    table(
      'salaries',
      'staff_id INTEGER REFERENCES staff, amount INTEGER, valid_from DATE',
      40,
      "100 + n, (n + 1) / 2, iif(n % 2, 40000, 50000) + 700 * ((n + 1) / 2), iif(n % 2, '2023-01-01', '2025-01-01')",
    )
  const infer = app(schema, (sql, { staff_id, amount, valid_from }) => {
    sql('INSERT INTO salaries VALUES (NULL, ?, ?, ?)', staff_id, amount, valid_from)
    sql('UPDATE staff SET salary = ? WHERE id = ?', amount, staff_id)
  })
  const raise = (n) => ({ staff_id: n + 3, amount: 71000 + 1350 * n, valid_from: `2031-0${n}-1${n}` })
  expect(await (await infer(raise(1), raise(2), raise(3))).verdict(raise(4))).toBe('CONFIRMED')
})
