// Form guards, PINs and card numbers reach no file, and the data that resembles them is still checked.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { bad, outcomes, smallApp, table } from './small-app.js'

const C = 'CONFIRMED'
const NAMES = ['Ada Vale', 'Bo Reed', 'Cy Moor']
const [RECORDED, LIVE] = ['k3J9x0QzTw', 'p7Vb2mRs8Y']
const written = (check) =>
  check.text +
  check.dirs.flatMap((dir) => ['database.json', 'network.jsonl'].map((file) => readFileSync(join(dir, file))))
const app = (columns = '', values = () => []) =>
  smallApp(`${table('products', 'title TEXT')} ${table('items', `name TEXT${columns}`)}`, (request, sql) => {
    if (request.path === '/form') return { page: `<input type="hidden" name="any" value="${RECORDED}">` }
    const row = [request.form.get('name'), ...values(request)]
    sql(`INSERT INTO items VALUES (NULL, ${row.map(() => '?')})`, ...row)
  })
const afterPage = (save) => ({ method: 'GET', path: '/form', next: () => save })

test.each([
  ['sesskey', (save) => save],
  ['javax.faces.ViewState', (save) => save],
  ['zq', afterPage],
  ['zq', (save) => ({ headers: { cookie: `zq=${RECORDED}` }, ...save })],
])('the guard %s is masked, and a new one is no matter (%#)', async (field, visit) => {
  const save = (name, value = RECORDED) => ({ form: { name, [field]: value } })
  const check = await (await app()).generate(...NAMES.map((name) => visit(save(name))))
  expect(written(check)).not.toContain(RECORDED)
  expect(outcomes(await check.live(save('Di', LIVE)))).toEqual([C])
})

test.each([
  ['product', afterPage],
  ['commentable_sgid', afterPage],
  ['parent_id', afterPage],
  ['zq', (save) => save],
])('an encoded id under %s stays pinned', async (field, visit) => {
  const save = (name, value = RECORDED) => ({ form: { name, [field]: value } })
  const check = await (await app()).generate(...NAMES.map((name) => visit(save(name))))
  expect(outcomes(await check.live(save('Di', LIVE)))).toEqual(['UNCERTAIN pin-differs'])
})

test('a PIN, a CVV and a card number are masked', async () => {
  const secrets = { cvv: '737', card_number: '4111 1111 1111 1111', sudo_pin: '9182' }
  const check = await (await app()).generate(...NAMES.map((name) => ({ form: { name, ...secrets } })))
  expect(Object.values(secrets).filter((secret) => written(check).includes(`"${secret}"`))).toEqual([])
})

test.each(['TEXT', 'INTEGER'])("older rows' PINs and cards are masked in %s columns", async (type) => {
  const staff = table(
    'staff',
    `pin ${type}, card_number ${type}, reset_code ${type}`,
    3,
    "n, '482' || n, '411111111111111' || n, '86420' || n",
  )
  const shop = await smallApp(
    staff + table('items', 'name TEXT'),
    ({ form }, sql) => void sql('INSERT INTO items VALUES (NULL, ?)', form.get('name')),
  )
  const check = await shop.generate(...NAMES.map((name) => ({ form: { name } })))
  expect(written(check)).toContain('card_number')
  expect(written(check)).not.toMatch(/\b(4821|864201)\b|4111111111111111/)
})

test.each(['TEXT', 'INTEGER'])('a PIN that is stored as %s is still checked', async (type) => {
  const shop = await app(`, pin ${type}`, ({ form, bug }) => [bug ? '9182' : form.get('pin')])
  const save = (name, pin = '9182') => ({ form: { name, pin } })
  const check = await shop.generate(...NAMES.map((name) => save(name)))
  expect(written(check)).not.toMatch(/\b9182\b/)
  const items = await check.live(save('Di', '5530'), bad(save('Ed', '6641')))
  expect(outcomes(items)).toEqual([C, 'REFUTED value-differs'])
})

test.each(['TEXT', 'INTEGER'])("a card's last digits as %s are not frozen as a constant", async (type) => {
  const shop = await app(`, last4 ${type}`, ({ form }) => [form.get('card_number').slice(-4)])
  const check = await shop.generate(
    ...NAMES.map((name) => ({ form: { name, card_number: '4111111111111111' } })),
  )
  expect(check.questions).toContain('items.last4')
  expect(written(check)).not.toContain('4111111111111111')
})
