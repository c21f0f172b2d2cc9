// Older rows keep an invariant between related rows, and no recorded save met a case that could break it. A write that
// does is undecided, whether the app repairs it or not.
import { describe, expect, test } from 'vitest'
import { table } from '../small-app.js'
import { app } from './app.js'

const [C, U] = ['CONFIRMED', 'INDETERMINATE']

/** The verdicts of the saves after the first three. They must be the same with the app's repair and without it. */
async function verdicts(schema, repair, save, saves) {
  const runs = []
  for (const spoil of [repair, '']) {
    const { verdict } = await app(schema, save)(...saves.slice(0, 3))
    const found = []
    for (const one of saves.slice(3)) found.push(await verdict(one, spoil))
    runs.push(found)
  }
  expect(runs[1]).toEqual(runs[0])
  return runs[0]
}

const edits = (name, column, ...pairs) => [
  (sql, sent) => sql(`UPDATE ${name} SET ${column} = ? WHERE id = ?`, sent[column], sent.id),
  pairs.map(([id, value]) => ({ id, [column]: value })),
]
const deletions = (name, ...ids) => [
  (sql, { id }) => sql(`DELETE FROM ${name} WHERE id = ?`, id),
  ids.map((id) => ({ id })),
]
const projects = table('projects', 'name TEXT', 6, "10 + n, 'P' || n")

describe("an issue's milestone", () => {
  // Issue 100 + n is in project 11 + n % 6. From 107 on, each has a milestone.
  const schema = (milestone) => `${projects}
    ${table('milestones', 'project_id INTEGER REFERENCES projects', 12, '50 + n, 11 + n % 6')}
    ${table('issues', 'project_id INTEGER REFERENCES projects, milestone_id INTEGER REFERENCES milestones', 30, `100 + n, 11 + n % 6, iif(n > 6, ${milestone}, NULL)`)}`
  const moves = edits('issues', 'project_id', [101, 15], [102, 16], [103, 11], [104, 12], [108, 14])

  test('is of the project that the issue moves to', async () => {
    const repair = `UPDATE issues SET milestone_id = NULL
      WHERE project_id <> (SELECT project_id FROM milestones WHERE id = milestone_id)`
    expect(await verdicts(schema('51 + (n - 1) % 12'), repair, ...moves)).toEqual([C, U])
  })

  test('may be of any project, if older ones are', async () => {
    expect(await verdicts(schema('51 + n * 5 % 12'), '', ...moves)).toEqual([C, C])
  })
})

describe('a task in a tree', () => {
  // The tasks from 119 on are the subtasks of 107 to 118.
  const schema = (project) => `${projects}
    ${table('tasks', 'project_id INTEGER REFERENCES projects, parent_id INTEGER REFERENCES tasks', 30, `100 + n, ${project}, iif(n > 18, 88 + n, NULL)`)}`
  const moves = edits('tasks', 'project_id', [101, 15], [102, 16], [103, 11], [104, 12], [108, 15], [121, 13])

  test('moves to another project only if it has no subtask and no parent', async () => {
    const repair = `UPDATE tasks SET project_id = (SELECT project_id FROM tasks up WHERE up.id = tasks.parent_id)
      WHERE parent_id = 108`
    expect(await verdicts(schema('11 + n % 6'), repair, ...moves)).toEqual([C, U, U])
  })

  test('moves freely if older subtasks are in any project', async () => {
    expect(await verdicts(schema('11 + n % 5'), '', ...moves)).toEqual([C, C, C])
  })
})

describe("a product's cover", () => {
  // Product 40 + n has the images 100 + n, 200 + n and 300 + n. Its cover is the one at 100 * (1 + n % 3) + n.
  const url = (id) => `/img/${(id * 7919) % 1009}.jpg`
  const schema = `${table('products', 'cover_url TEXT', 20, '40 + n, NULL')}
    ${table('images', 'product_id INTEGER REFERENCES products, url TEXT', 20, '100 + n, 40 + n, NULL')}
    INSERT INTO images SELECT id + 100, product_id, NULL FROM images;
    INSERT INTO images SELECT id + 200, product_id, NULL FROM images WHERE id < 200;
    UPDATE images SET url = '/img/' || (id * 7919 % 1009) || '.jpg';
    UPDATE products SET cover_url =
      (SELECT url FROM images WHERE id = 100 * (1 + (products.id - 40) % 3) + products.id - 40);`
  const repair = `UPDATE products SET cover_url = NULL
    WHERE cover_url NOT IN (SELECT url FROM images WHERE product_id = products.id)`

  test.each([
    ['deleted', deletions('images', 101, 202, 303, 104, 305)],
    [
      'given another URL',
      edits('images', 'url', ...[101, 202, 303, 104, 305].map((id) => [id, `/new/${id * 3}x.png`])),
    ],
    ['moved', edits('images', 'product_id', [101, 52], [202, 54], [303, 57], [104, 58], [305, 59])],
  ])('is not the image that is %s', async (_, saves) => {
    expect(await verdicts(schema, repair, ...saves)).toEqual([C, U])
  })

  test('is not taken to follow from a column that only some children fill', async () => {
    const noted = `${schema} UPDATE images SET url = NULL WHERE id = 120;`
    expect(await verdicts(noted, '', ...deletions('images', 101, 202, 303, 104, 305))).toEqual([C, C])
  })

  test('is set to one of its own images', async () => {
    const covers = [
      [41, 101],
      [42, 202],
      [43, 303],
      [44, 104],
      [45, 110],
    ].map(([id, image]) => [id, url(image)])
    expect(await verdicts(schema, '', ...edits('products', 'cover_url', ...covers))).toEqual([C, U])
  })
})

describe('a redirect that names a page only by its path', () => {
  // The pages from 51 on have one.
  const schema = (path) => `${table('pages', 'slug TEXT', 20, "40 + n, 'page-' || n")}
    ${table('redirects', 'path TEXT', 10, `100 + n, ${path}`)}`
  const tied = schema("'/wiki/page-' || (10 + n) || '.html'")
  const repair = "DELETE FROM redirects WHERE path NOT IN (SELECT '/wiki/' || slug || '.html' FROM pages)"
  const renames = edits(
    'pages',
    'slug',
    [43, 'amber-bay'],
    [45, 'cedar-hill'],
    [47, 'onyx-isle'],
    [41, 'kelp-cove'],
    [52, 'pine-ridge'],
  )

  test.each([
    ['renamed', renames],
    ['deleted', deletions('pages', 43, 45, 47, 41, 52)],
  ])('does not lead to the page that is %s', async (_, saves) => {
    expect(await verdicts(tied, repair, ...saves)).toEqual([C, U])
  })

  test('may be left behind, if older ones were', async () => {
    expect(await verdicts(schema("'/wiki/page-' || (11 + n)"), '', ...renames)).toEqual([C, C])
  })
})
