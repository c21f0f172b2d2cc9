// Each app here is right for the recorded rows, and for one more like them. It is wrong for a row that differs.
import { randomBytes } from 'node:crypto'
import { describe, expect, test } from 'vitest'
import { fill } from './infer/app.js'
import { bad, judged, table } from './small-app.js'

const [C, DOUBT] = ['CONFIRMED', 'UNCERTAIN pin-differs']
const REFUTED = expect.stringMatching(/^REFUTED/)
const NOTES = ['first visit', 'called ahead', 'bring papers', 'second floor', 'by the door']
const IDS = [11, 12, 13, 14, 15]
const idOf = (path) => path.split('/')[2]
const post = (id, json) => ({ path: `/things/${id}/act`, json: { note: NOTES[id % 5], ...json } })
const remove = (id) => ({ method: 'DELETE', path: `/things/${id}` })
const THINGS = table('things', 'name TEXT', 5, "10 + n, 'Thing ' || n")
const VISITS = table('visits', 'thing_id INTEGER REFERENCES things, note TEXT')
const addVisit = ({ path, json }, sql) => sql('INSERT INTO visits VALUES (NULL, ?, ?)', idOf(path), json.note)

describe('every linked row, where there is none', () => {
  test.each([
    ['one row takes a state', 4, "state = 'held'"],
    ['several rows take a step', 8, 'used = used + 1'],
  ])('%s', async (_, rows, change) => {
    const slots = table(
      'slots',
      'thing_id INTEGER REFERENCES things, state TEXT, used INTEGER',
      rows,
      "30 + n, 11 + n % 4, 'free', 3 * n",
    )
    const handle = (request, sql) => {
      addVisit(request, sql)
      sql(`UPDATE slots SET ${change} WHERE thing_id = ?`, idOf(request.path))
    }
    const requests = IDS.map((id) => post(id))
    expect(await judged(THINGS + VISITS + slots, handle, requests)).toEqual([C, DOUBT])
  })

  test('a reference that points at no row, unlike one that is empty', async () => {
    const schema =
      table('funds', 'raised INTEGER', 4, '10 + n, 700 * n') +
      table('gifts', 'fund_id INTEGER, amount INTEGER')
    const handle = ({ json: { fund_id, amount } }, sql) => {
      sql('INSERT INTO gifts VALUES (NULL, ?, ?)', fund_id, amount)
      sql('UPDATE funds SET raised = raised + ? WHERE id = ?', amount, fund_id)
    }
    const requests = [11, 12, 13, null, 99].map((fund_id, at) => ({ json: { fund_id, amount: 25 + 7 * at } }))
    expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
  })

  test('a deletion that finds no children has nothing to lose', async () => {
    const handle = ({ path }, sql) => {
      sql('DELETE FROM visits WHERE thing_id = ?', idOf(path))
      sql('DELETE FROM things WHERE id = ?', idOf(path))
    }
    const schema = THINGS + VISITS + fill('visits', 8, "n, 11 + n % 4, 'Old'")
    expect(await judged(schema, handle, IDS.map(remove))).toEqual([C, C])
  })
})

describe('a step of one size that may be a sent amount', () => {
  const STOCK = table('things', 'stock INTEGER', 5, '10 + n, 70 * n')

  test('the amount stands in the path', async () => {
    const schema = STOCK + table('picks', 'thing_id INTEGER REFERENCES things, units INTEGER, note TEXT')
    const handle = ({ path, json }, sql) => {
      sql('INSERT INTO picks VALUES (NULL, ?, ?, ?)', idOf(path), path.split('/')[4], json.note)
      sql('UPDATE things SET stock = stock - 1 WHERE id = ?', idOf(path))
    }
    const requests = IDS.map((id) => ({ ...post(id), path: `/things/${id}/units/${id < 15 ? 1 : 6}` }))
    expect(await judged(schema, handle, requests)).toEqual([C, 'UNCERTAIN no-route'])
  })

  test('the sent amount never varied, and the step may be a constant', async () => {
    const handle = (request, sql) => {
      addVisit(request, sql)
      sql('UPDATE things SET stock = stock + ? WHERE id = ?', request.json.size, idOf(request.path))
    }
    const requests = IDS.map((id) => post(id, { size: id < 15 ? 10 : 500 }))
    expect(await judged(STOCK + VISITS, handle, requests)).toEqual([C, DOUBT])
  })

  test('a list always had one item', async () => {
    const schema = STOCK + VISITS + table('guests', 'visit_id INTEGER REFERENCES visits, name TEXT')
    const handle = (request, sql) => {
      const visit = addVisit(request, sql)
      for (const name of request.json.names) sql('INSERT INTO guests VALUES (NULL, ?, ?)', visit, name)
      sql('UPDATE things SET stock = stock - 1 WHERE id = ?', idOf(request.path))
    }
    const requests = IDS.map((id) => post(id, { names: id < 15 ? [`Guest ${id * 3}`] : ['Ada', 'Bo', 'Cy'] }))
    expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
  })
})

describe('a table that is too large to record whole', () => {
  test('a retry with the same key', async () => {
    const schema = table('payments', 'memo TEXT, idempotency TEXT', 5100, "n, 'Old ' || n, 'k' || n")
    const handle = ({ json }, sql) =>
      sql('INSERT INTO payments VALUES (NULL, ?, ?)', json.memo, json.idempotency)
    const requests = NOTES.slice(0, 4).map((memo) => ({
      json: { memo, idempotency: randomBytes(8).toString('hex') },
    }))
    expect(await judged(schema, handle, [...requests, requests[3]])).toEqual([C, DOUBT])
  })

  test('a stamp that was empty in every row that was recorded', async () => {
    const schema = table('tickets', 'note TEXT, answered_at INTEGER', 5100, "n, '', iif(n = 900, 5, NULL)")
    const handle = ({ path, json }, sql) =>
      sql('UPDATE tickets SET note = ?, answered_at = unixepoch() WHERE id = ?', json.note, idOf(path))
    const requests = [811, 812, 813, 814, 900].map((id) => post(id))
    expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
  })
})

describe('a flag of a related row', () => {
  test.each([
    ['that went from 1 to 0', 'n < 5', '- 1'],
    ['that went from 0 to 1', 'n = 5', '+ 1'],
  ])('%s is not only a step', async (_, flag, step) => {
    const handle = (request, sql) => {
      addVisit(request, sql)
      sql(`UPDATE things SET vacant = vacant ${step} WHERE id = ?`, idOf(request.path))
    }
    const schema = table('things', 'vacant INTEGER', 5, `10 + n, ${flag}`) + VISITS
    const requests = IDS.map((id) => post(id))
    expect(await judged(schema, handle, requests)).toEqual([C, DOUBT])
  })

  test('is no step where linked rows that were off stood still', async () => {
    const offers = table(
      'offers',
      'thing_id INTEGER REFERENCES things, live INTEGER',
      10,
      '30 + n, 11 + n % 5, n > 5',
    )
    const handle = (request, sql) => {
      addVisit(request, sql)
      sql(`UPDATE offers SET live = ${request.bug ? 'live - 1' : 0} WHERE thing_id = ?`, idOf(request.path))
    }
    const requests = IDS.map((id) => bad(post(id), id === 15))
    expect(await judged(THINGS + VISITS + offers, handle, requests)).toEqual([C, REFUTED])
  })
})

test.each([
  ['its name', "'thing'", "'photo'", [C, REFUTED]],
  ['a code', '7', '8', [C, DOUBT]],
])(
  'rows about another type of thing with the same id, told by %s in any column',
  async (_, own, other, wanted) => {
    const schema =
      THINGS +
      table('remarks', 'about TEXT, object_id INTEGER', 5, `50 + n, ${own}, 10 + n`) +
      fill('remarks', 1, `60 + n, ${other}, 15`)
    const handle = ({ path }, sql) => {
      sql('DELETE FROM remarks WHERE object_id = ?', idOf(path))
      sql('DELETE FROM things WHERE id = ?', idOf(path))
    }
    expect(await judged(schema, handle, IDS.map(remove))).toEqual(wanted)
  },
)

describe('one of a list of records', () => {
  const lists = [
    [11, 12],
    [13, 14, 15],
    [16, 17],
    [18, 19],
    [20, 21],
  ].map((ids) => ({ json: { ids } }))
  const ORDERS = table(
    'orders',
    'status TEXT, version INTEGER',
    11,
    "10 + n, iif(n < 11, 'paid', 'cancelled'), n",
  )

  test('is cancelled already, and is refunded again', async () => {
    const handle = ({ json }, sql) => {
      for (const id of json.ids) {
        sql("UPDATE orders SET status = 'cancelled', version = version + 1 WHERE id = ?", id)
        sql('INSERT INTO refunds VALUES (NULL, ?)', id)
      }
    }
    const schema = ORDERS + table('refunds', 'order_id INTEGER REFERENCES orders')
    expect(await judged(schema, handle, lists)).toEqual([C, DOUBT])
  })

  test('has children, which its deletion leaves behind', async () => {
    const handle = ({ json }, sql) => json.ids.map((id) => sql('DELETE FROM orders WHERE id = ?', id))
    expect(await judged(ORDERS + table('notes', 'order_id INTEGER', 1, '1, 21'), handle, lists)).toEqual([
      C,
      DOUBT,
    ])
  })
})
