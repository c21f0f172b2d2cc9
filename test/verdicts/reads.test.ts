import { describe, expect, test } from 'vitest'
import { engines } from '../support/databases.js'
import { bundle, httpServer, redirect, reply } from '../support/http.js'
import { check, expectConfirmed, expectIndeterminate, expectRefuted } from './check.js'
import * as sql from './clinic.js'
import { clinic, SAVE } from './clinic.js'
import { fhirApp, observation } from './fhir-app.js'
import { noteWritten, params, restApp } from './rest-app.js'

describe('the duplicate sits on a later page', () => {
  test('which a link leads to', async () => {
    const app = await restApp()
    app.servePages()
    const saveTwice = () => [app.add(), app.add()]
    expectRefuted(await app.check(saveTwice), 'conflicting', { observedCount: 2 })
    expectConfirmed(await app.check(() => app.add()))
  })

  test('which only a cursor names', async () => {
    const app = await restApp([])
    app.servePages((page) => `cursor${page}`)
    expectConfirmed(await app.check(() => app.add()))
    expectIndeterminate(await app.check(() => [app.add(), app.add()]), /partial.*cursor/)
  })

  test.each(engines)("past the query's LIMIT, on %s", async (engine) => {
    const app = await clinic(engine)
    const verifier = app.sql('SELECT * FROM notes ORDER BY id LIMIT 3')
    const contract = { verifier, effects: [{ ...noteWritten, match: sql.match }] }
    expectConfirmed(await app.checkWith(SAVE, contract))
    expectIndeterminate(await app.checkWith(SAVE + SAVE, contract), /partial.*LIMIT/)
    const inner = app.sql('SELECT * FROM (SELECT * FROM notes LIMIT 3) AS page')
    expectIndeterminate(await app.checkWith(SAVE, { ...contract, verifier: inner }), /partial.*LIMIT/)
  })
})

test.each([
  ['the reply is a 206', (records) => reply({ records }, { status: 206 }), /206/],
  ['the reply is short of its total', (records) => ({ records, total: records.length + 1 }), /total/],
  ['the reply repeats an id', (records) => ({ records: [records[0], ...records] }), /repeated id/],
  ['an item is no object', (records) => ({ records: [...records, 'calm'] }), /not an object/],
  ['the status is one that nobody listed', (records) => reply({ records }, { status: 399 }), /399/],
])('%s', async (_title, spoil, cause) => {
  const app = await restApp()
  expectConfirmed(await app.check(() => app.add()))
  const save = () => {
    app.add()
    app.answer = () => spoil(app.records)
  }
  expectIndeterminate(await app.check(save), cause)
})

test('an expired token is not "no records"', async () => {
  const app = await restApp([{ id: 1, ...params }])
  const gone = { effects: [{ ...noteWritten, count_new_only: false, expected_count: 0 }] }
  expectConfirmed(await app.check(() => app.records.pop(), gone))
  app.add()
  const expire = () => {
    app.answer = () => reply({ records: [] }, { status: 401 })
  }
  expectIndeterminate(await app.check(expire, gone), /401/)
})

describe('with two surfaces', () => {
  async function twoSurfaces(probes = ['surface=notes', 'surface=copies|for the archive']) {
    const [notes, copies] = [await restApp(), await restApp()]
    const verifier = { kind: 'surfaces', surfaces: { notes: notes.verifier, copies: copies.verifier } }
    const effects = probes.map((probe) => ({ ...noteWritten, probe }))
    return { notes, copies, check: (write) => check({ verifier, effects }, params, write) }
  }

  test('one effect is refuted and another unreadable', async () => {
    const app = await twoSurfaces()
    expectConfirmed(await app.check(() => [app.notes.add(), app.copies.add()]))
    const result = await app.check(() => {
      app.copies.answer = () => reply('', { status: 503 })
    })
    expectIndeterminate(result, /503/)
    expect(result.effects).toMatchObject([{ verdict: 'REFUTED' }, { verdict: 'INDETERMINATE' }])
  })

  test.each([
    ['no surface', undefined, /surface/],
    ['an unknown surface', 'surface=ntoes', /ntoes/],
  ])('an effect names %s', async (_name, probe, cause) => {
    const named = await twoSurfaces(['surface=notes'])
    expectConfirmed(await named.check(() => named.notes.add()))
    const app = await twoSurfaces([probe])
    expectIndeterminate(await app.check(() => app.notes.add()), cause)
  })
})

test.each([
  ['a redirect', (url) => redirect(url)],
  ['a next-page link', (url) => ({ records: [], next: url })],
])('%s leads to another origin', async (_name, leadTo) => {
  const app = await restApp()
  const other = await httpServer(() => ({ records: app.records }))
  const via = (origin) => (request) =>
    request.url.pathname === '/list' ? leadTo(`${origin}/rest`) : { records: app.records }
  app.answer = via(app.verifier.base_url)
  expectConfirmed(await app.check(() => app.add()))
  app.answer = via(other.url)
  expectIndeterminate(await app.check(() => app.add()), /another origin/)
  expect(other.requests).toEqual([])
})

test('"nothing else changed" would rest on a partial first read', async () => {
  const app = await restApp()
  const contract = { effects: [{ ...noteWritten, count_new_only: false }] }
  expectConfirmed(await app.check(() => app.add(), contract))
  app.records.pop()
  const whole = app.answer
  app.answer = () => ({ records: [], total: 1 })
  const save = () => {
    app.records = [{ id: 2, ...params }]
    app.answer = whole
  }
  const result = await app.check(save, contract)
  expectIndeterminate(result, /partial/)
  expect(result.frame.status).toBe('not_checked')
})

test('text keys are read in pages of two, each once', async () => {
  const app = await restApp(['a-1', 'A_2', 'b 3'].map((id) => ({ id, patient: 'p2', note: 'old' })))
  app.servePages()
  expectConfirmed(await app.check(() => app.records.unshift({ id: 'A-1', ...params })))
})

describe('the search is cached', () => {
  function cacheSearch(app, bypassed) {
    const fresh = app.search
    let cached
    app.search = (request) => (bypassed(request) ? fresh(request) : (cached ??= fresh(request)))
  }

  test('and no-cache gets past the cache', async () => {
    const app = await fhirApp()
    cacheSearch(app, ({ headers }) => headers['cache-control'] === 'no-cache')
    expectConfirmed(await app.check(() => app.add('b', 7, 'calm')))
  })

  test('and still disagrees with a read by id', async () => {
    const app = await fhirApp()
    const keys = { effect: { count_new_only: false } }
    expectConfirmed(await app.check(() => app.add('b', 7, 'calm'), keys))
    cacheSearch(app, () => false)
    const overwrite = () => Object.assign(app.resources[1], { valueString: 'pale' })
    expectIndeterminate(await app.check(overwrite, keys), /search and a read by id disagree/)
  })
})

test('pages overlap and skip', async () => {
  const save = async (overlaps) => {
    const app = await fhirApp(['a', 'c', 'd'].map((id) => observation(id, 7, 'old')))
    return app.check(() => {
      app.add('b', 7, 'calm')
      const [a, c, d, b] = app.resources
      app.search = ({ url }) =>
        url.searchParams.has('page')
          ? bundle([overlaps-- > 0 ? b : c, d], { total: 4 })
          : bundle([a, b], { total: 4, self: url.href, next: `${url.href}&page=2` })
    })
  }
  expectConfirmed(await save(1))
  expectIndeterminate(await save(Infinity), /repeated id/)
})

test('the server ignores the patient, and another patient has the value', async () => {
  const app = await fhirApp()
  expectConfirmed(await app.check(() => app.add('b', 7, 'calm')))
  app.search = ({ url }) => bundle(app.resources, { self: url.origin + url.pathname })
  expectIndeterminate(
    await app.check(() => app.add('c', 8, 'calm')),
    /ignored the search parameter "patient"/,
  )
})

describe('with no option set, a read settles', () => {
  const unset = { settle_s: undefined }
  const twice = (save) => async () => {
    await save()
    setTimeout(save, 500)
  }

  test('over REST', async () => {
    const app = await restApp()
    const contract = { verifier: { ...app.verifier, ...unset }, effects: [noteWritten] }
    expectRefuted(
      await app.check(
        twice(() => app.add()),
        contract,
      ),
      'conflicting',
    )
    const lateEdit = () => [app.add(), setTimeout(() => (app.records[0].note = 'lost'), 500)]
    expectIndeterminate(await app.check(lateEdit, contract), /the read never settled/)
  })

  test('over FHIR', async () => {
    const app = await fhirApp()
    expectRefuted(
      await app.check(
        twice(() => app.add(`n${app.resources.length}`, 7, 'calm')),
        unset,
      ),
      'conflicting',
    )
  })

  test('over sql', async () => {
    const app = await clinic('sqlite')
    const verifier = { ...app.sql('SELECT * FROM notes'), ...unset }
    const contract = { verifier, effects: [{ ...noteWritten, match: sql.match }] }
    expectRefuted(
      await app.checkWith(
        twice(() => app.exec(SAVE)),
        contract,
      ),
      'conflicting',
    )
  })
})

test('a contract sends its headers and follows a cursor', async () => {
  const app = await restApp()
  app.answer = ({ url, headers }) => {
    if (headers['api-version'] !== '2') return reply({}, { status: 400 })
    const at = Number(url.searchParams.get('offset') ?? 0)
    return {
      records: app.records.slice(at, at + 2),
      offset: at + 2 < app.records.length ? `${at + 2}` : undefined,
    }
  }
  const keys = {
    headers: { 'Api-Version': 2 },
    records_paging: { by: 'cursor', path: 'offset', param: 'offset' },
  }
  const contract = { verifier: { ...app.verifier, ...keys }, effects: [noteWritten] }
  expectRefuted(await app.check(() => [app.add(), app.add()], contract), 'conflicting', { observedCount: 2 })
  expectConfirmed(await app.check(() => app.add(), contract))
  const signed = { ...contract, verifier: { ...app.verifier, headers: { Authorization: 'Bearer x' } } }
  await expect(app.check(() => {}, signed)).rejects.toThrow(/credential/)
})

test.each(engines)("a view must show its row's values, on %s", async (engine) => {
  const app = await clinic(engine)
  const contract = {
    verifier: app.sql('SELECT id, abs(amount) AS amount FROM billing'),
    effects: [{ ...noteWritten, match: { amount: { param: 'amount' } } }],
    frame: { database: app.frameDatabase({ views: { billing: '' } }) },
  }
  const bill = (amount) =>
    app.checkWith(`INSERT INTO billing (amount) VALUES (${amount})`, contract, { amount: 70 })
  expectConfirmed(await bill(70))
  expectIndeterminate(await bill(-70), /row of billing the amount is not/)
})

test('a flattened record with no lines holds an empty list of their values', async () => {
  const app = await restApp([])
  const contract = {
    verifier: { ...app.verifier, records_flatten: true },
    effects: [{ ...noteWritten, match: { 'lines.*.sku': { param: 'skus' } } }],
  }
  expectConfirmed(await app.check(() => app.add({ lines: [] }), contract, { skus: [] }))
  expectRefuted(await app.check(() => app.add({ lines: [] }), contract, { skus: ['A'] }), 'conflicting')
})
