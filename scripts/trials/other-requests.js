// `npm run trial:requests`: correct writes to Vendure that differ from the three recordings. See docs/results.md.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { installApp, startApp, stopAppsOnSignal } from './app.js'
import { whileListening } from './cli.js'
import { confirm, record, SHADOW, scaffold } from './steps.js'
import { describe } from './trial.js'

const PASSWORD = 'throwaway-pass-1'
const CHECKED = '{ ... on ErrorResult { errorCode } }'

const withInput = (field, type, input, selection = '{ id }') => ({
  query: `mutation Save($input: ${type}!) { ${field}(input: $input) ${selection} }`,
  variables: { input },
})
const inline = (field) => ({ query: `mutation { ${field} }` })
const customer = (name, more) =>
  withInput(
    'createCustomer',
    'CreateCustomerInput',
    {
      firstName: name,
      lastName: 'Dahl',
      emailAddress: `${name}@example.test`,
      phoneNumber: '+47 555 0100',
      ...more,
    },
    CHECKED,
  )
const product = (id, texts) =>
  withInput('updateProduct', 'UpdateProductInput', { id, translations: [{ languageCode: 'en', ...texts }] })
const prices = (...ids) =>
  withInput(
    'updateProductVariants',
    '[UpdateProductVariantInput!]',
    ids.map((id) => ({ id: `${id}`, price: 3000 + 7 * id })),
  )
const transition = (id, state) => inline(`transitionOrderToState(id: ${id}, state: "${state}") ${CHECKED}`)

/** For each kind: how a write differs, its body, and who sends it. `first` is a user who has just signed in. */
const WRITES = {
  'customer-create': [
    ['another optional field', customer('Ida', { title: 'Dr' })],
    ['fewer fields', customer('Jon', { phoneNumber: undefined })],
    ['a third user', customer('Kai'), 'superadmin'],
    [
      'inline arguments',
      inline(
        `createCustomer(input: {firstName: "Liv", lastName: "Moe", emailAddress: "Liv@example.test", phoneNumber: "12"}) ${CHECKED}`,
      ),
    ],
  ],
  'product-update': [
    ['another optional field', product('5', { name: 'Wool coat', description: 'Warm', slug: 'wool-coat' })],
    ['fewer fields', product('6', { name: 'Silk scarf' })],
    ['the first write after a sign-in', product('7', { name: 'Felt hat', description: 'Grey' }), 'first'],
  ],
  'variants-reprice': [
    ['a longer list', prices(13, 14, 15, 16, 17, 18, 19)],
    ['inline arguments', inline('updateProductVariants(input: [{id: 22, price: 4150}]) { id }')],
  ],
  // A transition prices its order anew, so these are of variants that no write above has repriced.
  'order-transition': [
    ['another target state', transition(1, 'AddingItems')],
    ['a third user', transition(8, 'ArrangingPayment'), 'superadmin'],
    ['the first write after a sign-in', transition(7, 'ArrangingPayment'), 'first'],
  ],
}

async function post(base, body, token) {
  const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) }
  const reply = await fetch(`${base}/admin-api`, { method: 'POST', headers, body: JSON.stringify(body) })
  const text = await reply.text()
  if (/"errors"|"errorCode"/.test(text)) throw new Error(`Vendure refused the write: ${text.slice(0, 300)}`)
  return reply.headers.get('vendure-auth-token')
}

/** A session that has made a request already, unless it is to be the first. */
async function signIn(app, user) {
  const name = user === 'first' ? 'alice' : user
  const token = await post(app.url, inline(`login(username: "${name}", password: "${PASSWORD}") ${CHECKED}`))
  if (user !== 'first') await post(app.url, { query: '{ activeChannel { id } }' }, token)
  return token
}

async function tryKind(app, description, name, keep) {
  const kind = description.kinds[name] ?? { change: 'changed' }
  const trial = { app, description, name, kind, dir: join(keep, name), pool: 0 }
  mkdirSync(trial.dir, { recursive: true })
  for (const user of ['alice', 'bob']) await app.write('customer-create', ++warmUps, { user })
  const { status } = await scaffold(trial, await record(trial, 3))
  if (status !== 'working') throw new Error(`The check of ${name} is a draft`)
  const tokens = []
  for (const [, , user = 'alice'] of WRITES[name]) tokens.push(await signIn(app, user))
  return whileListening(confirm(trial), ['shadow', '--config', SHADOW, '--out', 'report'], async (proxy) => {
    const verdicts = []
    for (const [at, [how, body]] of WRITES[name].entries()) {
      await post(proxy.url, body, tokens[at])
      const { verdict, reason = '' } = await proxy.nextVerdict()
      console.log(`${verdict.padEnd(9)} ${name}, ${how}${verdict === 'CONFIRMED' ? '' : `: ${reason}`}`)
      verdicts.push(verdict)
    }
    return verdicts
  })
}

// The recorded users have written before, so that no recording shows a session's first write.
let warmUps = 100
const [given] = process.argv.slice(2)
const keep = given ? resolve(given) : mkdtempSync(join(tmpdir(), 'readback-requests-'))
stopAppsOnSignal()
process.env.APP_POOL = '8'
await installApp('vendure')
const app = await startApp('vendure')
try {
  const description = await describe('vendure')
  const verdicts = []
  for (const name of Object.keys(WRITES)) verdicts.push(...(await tryKind(app, description, name, keep)))
  const count = (wanted) => verdicts.filter((verdict) => verdict === wanted).length
  console.log(`${count('CONFIRMED')} of ${verdicts.length} are CONFIRMED, and ${count('REFUTED')} REFUTED.`)
  process.exitCode = count('REFUTED') > 0 ? 1 : 0
} finally {
  await app.stop()
  if (!given) rmSync(keep, { recursive: true, force: true })
}
