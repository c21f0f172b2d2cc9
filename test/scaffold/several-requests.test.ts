// A save that creates a customer, and then gives it an address by the id from the reply.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { parseShadowConfig } from '../../src/contract/shadow-config.js'
import { loadShadowConfig, startShadow } from '../../src/index.js'
import { project } from '../support/cli.js'
import { bad, outcomes, send, smallApp, table } from './small-app.js'

const SCHEMA =
  table('customers', 'name TEXT', 20, "n, 'Customer ' || n") +
  table('addresses', 'customer_id INT REFERENCES customers, city TEXT', 5, "n, n, 'Town ' || n")
const PEOPLE = [
  ['Ada Byron', 'London'],
  ['Niels Abel', 'Stavanger'],
  ['Emmy Noether', 'Erlangen'],
  ['Sofia Kova', 'Stockholm'],
  ['Carl Gauss', 'Brunswick'],
]
const CARRIERS = {
  path: (id, city) => ({ path: `/customers/${id}/addresses`, json: { city } }),
  body: (id, city) => ({ path: '/addresses', json: { customer: id, city } }),
  query: (id, city) => ({ path: `/addresses?customer_id=${id}`, form: { city } }),
}

function handle({ path, json, form, query, bug }, sql) {
  if (path === '/customers') {
    if (bug === 'refused') return { status: 422 }
    return { body: { data: { id: sql('INSERT INTO customers VALUES (NULL, ?)', json.name) } } }
  }
  const id = /\d+/.exec(path)?.[0] ?? json?.customer ?? query.get('customer_id')
  const city = json?.city ?? form.get('city')
  if (bug !== 'lost')
    sql(
      'INSERT INTO addresses VALUES (NULL, ?, ?)',
      bug === 'parent' ? 7 : Number(id),
      bug === 'value' ? 'Nowhere' : city,
    )
  return {}
}

const save = ([name, city], second = CARRIERS.path) => ({
  path: '/customers',
  json: { name },
  next: ({ data }) => second(data.id, city),
})

async function generated(second = CARRIERS.path) {
  const check = await (await smallApp(SCHEMA, handle)).generate(
    ...PEOPLE.slice(0, 3).map((one) => save(one, second)),
  )
  expect(check.questions).toEqual([])
  return check
}

/** The outcomes of requests that are sent at once, with each later one awaited for that long. */
async function together({ dir }, requests, { withinS = 20, actor = '1' } = {}) {
  const config = await loadShadowConfig(join(dir, 'shadow.proposed.yaml'), {
    listen: 0,
    quietS: 0.1,
    holdMs: 20_000,
    actor,
  })
  const routes = config.routes.map((route) => ({
    ...route,
    followedBy: route.followedBy.map((one) => ({ ...one, withinS })),
  }))
  const shadow = await startShadow({ config: { ...config, routes }, out: project() })
  await Promise.all(requests.map((request) => send(shadow.url, request)))
  return outcomes((await shadow.stop()).items).sort()
}

test.each(Object.entries(CARRIERS))('with the id in the %s, it is one write', async (_, second) => {
  const check = await generated(second)
  const bugs = [false, 'lost', 'parent', 'value']
  const items = await check.live(
    ...bugs.map((bug) => bad(save([`Sofia ${bug}`, `Lund ${bug}`], second), bug)),
  )
  expect(items.map(({ final }) => final)).toEqual(['CONFIRMED', 'REFUTED', 'REFUTED', 'REFUTED'])
  expect(items[0].writes).toHaveLength(2)
})

test("two users' saves may interleave", async () => {
  const ended = []
  let open
  const bothCreated = new Promise((resolve) => (open = resolve))
  const requests = PEOPLE.slice(3).map((person, at) => {
    const headers = { 'x-user': String(at + 1) }
    const second = async (id, city) => {
      if (ended.push(id) === 2) open()
      await bothCreated
      return { ...CARRIERS.path(id, city), headers }
    }
    return { ...save(person, second), headers }
  })
  const actor = [{ from: 'header', name: 'x-user' }]
  expect(await together(await generated(), requests, { actor })).toEqual(['CONFIRMED', 'CONFIRMED'])
})

test('a save that is not sent whole, by one actor, is not confirmed', async () => {
  const check = await generated()
  const first = (name) => ({ path: '/customers', json: { name } })
  const changed = (name, more) =>
    save([name, 'Lund'], (id, city) => ({ ...CARRIERS.path(id, city), ...more }))
  expect(outcomes(await check.live(bad(first('Refused'), 'refused')))).toEqual(['UNCERTAIN app-refused'])
  expect(await together(check, [first('Alone')], { withinS: 0.1 })).toEqual(['UNCERTAIN param-missing'])
  expect(
    await together(check, [changed('Stray', { path: '/customers/7/addresses' })], { withinS: 0.1 }),
  ).toEqual(['UNCERTAIN no-route', 'UNCERTAIN param-missing'])
  for (const more of [{ json: { city: 'Lund', floor: 3 } }, { headers: { 'x-tenant': 'other' } }])
    expect(await together(check, [changed(`More ${Object.keys(more)}`, more)])).toEqual([
      expect.stringMatching(/^UNCERTAIN/),
    ])
  const shared = { ...changed('Shared', { headers: { 'x-user': '2' } }), headers: { 'x-user': '1' } }
  const actor = [{ from: 'header', name: 'x-user' }]
  expect(await together(check, [shared], { actor })).toEqual(['UNCERTAIN actor-unknown'])
})

test('an id must come from an earlier reply, and stand in the request', async () => {
  const text = readFileSync(join((await generated()).dir, 'shadow.proposed.yaml'), 'utf8')
  const parsed = (from, to) => () => parseShadowConfig(text.replace(from, to), 'shadow.yaml')
  expect(parsed('reply: data.id', 'reply: data.id, of: 2')).toThrow('an earlier request')
  expect(parsed('path: segment_2', 'path: other')).toThrow('no group named "other"')
})
