import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { expect, onTestFinished, test } from 'vitest'
import { contract } from '../../bench/load/shop.js'
import { parseAddress } from '../../src/gateways/fleet/address.js'
import { Seal } from '../../src/gateways/fleet/seal.js'
import { Gateways } from '../../src/gateways/fleet/worker/gateways.js'
import { project, readback } from '../support/cli.js'
import { freePort } from '../support/servers.js'

const [OLD, NEW] = ['o'.repeat(32), 'n'.repeat(32)]

test('an address lists brokers, and may name the fleet', () => {
  expect(parseAddress('a:1')).toMatchObject({ brokers: ['a:1'], name: 'readback', isTls: false })
  expect(parseAddress('a:1,b.c:2/shop?kafka_tls=true')).toMatchObject({
    brokers: ['a:1', 'b.c:2'],
    name: 'shop',
    isTls: true,
  })
})

test.each([
  ['kafka://a:1', 'the brokers are not understood'],
  ['a', 'the brokers are not understood'],
  ['a:1/shop.eu', "the fleet's name is not understood"],
  ['a:1?tls=true', 'tls is not understood'],
  ['a:1?kafka_sasl=plain', 'in --fleet, kafka_sasl lacks its account'],
])('the address %s is refused', (text, message) => {
  expect(() => parseAddress(text)).toThrow(message)
})

test('a sealed value opens under any listed key, and not once it is changed', () => {
  const sealed = new Seal(OLD).close({ cents: { num: '9007199254740993' } })
  expect(new Seal(`${NEW}, ${OLD}\n`).open(sealed)).toEqual({ cents: { num: '9007199254740993' } })
  expect(new Seal(NEW).open(sealed)).toBeUndefined()
  const bytes = Buffer.from(sealed, 'base64')
  bytes[bytes.length - 1] ^= 1
  for (const damaged of [bytes.toString('base64'), sealed.slice(0, 40), ''])
    expect(new Seal(OLD).open(damaged)).toBeUndefined()
  for (const key of [undefined, 'short', `${OLD},`])
    expect(() => new Seal(key)).toThrow('READBACK_FLEET_KEY is unset, or shorter')
})

test('a roll call needs two beats of each gateway, and fails if one missed a write or falls silent', async () => {
  const outcome = (steps) => {
    const gateways = new Gateways()
    for (const id of ['a', 'b']) gateways.heard(id, 1)
    const call = gateways.rollCall()
    for (const step of steps.split(' '))
      if (step === 'silence') gateways.takeLost(Infinity)
      else gateways.beat(step[0], { hasMissed: step[1] === '!', isLast: step[1] === '.' })
    return Promise.race([call, Promise.resolve('waiting')])
  }
  const cases = {
    'a b a': 'waiting',
    'a b a b': true,
    'a b. a': true,
    'a b a b!': false,
    'a a b silence': false,
  }
  for (const [steps, expected] of Object.entries(cases)) expect(await outcome(steps), steps).toBe(expected)
})

test('with no Kafka, a worker and a guard say so and do not start', async () => {
  const cwd = project({
    'order.yaml': contract('sqlite:shop.db'),
    'shadow.yaml': "upstream: http://app.invalid\nroutes: [{write: 'POST /orders', contract: order.yaml}]",
  })
  const flags = ['--config', 'shadow.yaml', '--fleet', `127.0.0.1:${await freePort()}`]
  const results = await Promise.all(
    ['worker', 'guard'].map((name) => readback([name, ...flags], { cwd, env: { READBACK_FLEET_KEY: OLD } })),
  )
  expect(results).toMatchObject(
    [1, 2].map(() => ({ code: 2, stderr: expect.stringContaining('See that the brokers of --fleet run') })),
  )
})

test('a gateway that ends while Kafka is down keeps a verdict for each write in its report, and fails', async () => {
  const app = createServer((_, response) => response.writeHead(201).end()).listen(0, '127.0.0.1')
  onTestFinished(() => void app.close())
  await once(app, 'listening')
  const cwd = project({
    'order.yaml': contract('sqlite:shop.db'),
    'shadow.yaml': `upstream: http://127.0.0.1:${app.address().port}\nroutes: [{write: 'POST /orders', contract: order.yaml}]`,
    'agent.mjs': `for (const path of ['/orders', '/other']) await fetch(process.env.READBACK_PROXY_URL + path, { method: 'POST' })`,
  })
  const flags = ['--config', 'shadow.yaml', '--no-page', '--fleet', `127.0.0.1:${await freePort()}`]
  const result = await readback(['shadow', ...flags, '--', process.execPath, 'agent.mjs'], {
    cwd,
    env: { READBACK_FLEET_KEY: OLD },
  })
  const lost = { final: 'UNCERTAIN', reason_codes: ['not-watched'], about: 'kafka' }
  expect(JSON.parse(readFileSync(`${cwd}/shadow-report/report.json`, 'utf8'))).toMatchObject({
    counts: { UNCERTAIN: 2, PENDING: 0 },
    items: [lost, lost],
  })
  expect(result).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Kafka did not take 2 of its writes'),
  })
})
