import { join } from 'node:path'
import { expect, test } from 'vitest'
import { redactUrl } from '../../../src/contract/database-url.js'
import { loadConnector } from '../../../src/sources/debezium/connector.js'
import { takeFeedSettings } from '../../../src/sources/debezium/settings.js'
import { covers, parseGtids } from '../../../src/sources/mysql/debezium/gtids.js'
import { project } from '../../support/cli.js'

const FEED = 'kafka=a:1,b:2&kafka_prefix=shop'
const urlWith = (query) => new URL(`postgres://reader@db/shop?${query}`)

test("the feed's settings leave the URL, and the driver's stay as they were spelled", () => {
  const url = urlWith(
    `options=-c%20a+b&${FEED}&kafka_sasl=plain&kafka_user=u&kafka_password=hush&sslmode=require`,
  )
  expect(redactUrl(url.href)).not.toContain('hush')
  expect(takeFeedSettings(url)).toMatchObject({
    brokers: ['a:1', 'b:2'],
    prefix: 'shop',
    sasl: { password: 'hush' },
  })
  expect(url.search).toBe('?options=-c%20a+b&sslmode=require')
})

test.each([
  ['kafka=a:1', /kafka_prefix must name/],
  ['kafka_prefix=shop', /must list the brokers/],
  ['kafka=a&kafka_prefix=shop', /must list the brokers/],
  [`${FEED}&kafka_ssl=true`, /kafka_ssl is not understood/],
  [`${FEED}&kafka_tls=yes`, /kafka_tls is not understood/],
  [`${FEED}&kafka_tls=false&kafka_ca=ca.pem`, /kafka_tls is not understood/],
  [`${FEED}&kafka_wait_s=soon`, /out of range/],
  [`${FEED}&kafka_user=u`, /must name a mechanism/],
  [`${FEED}&kafka_sasl=plain`, /lacks its account/],
])('?%s is refused', (query, message) => {
  expect(() => takeFeedSettings(urlWith(query))).toThrow(message)
})

test("a connector's file is read bare or wrapped, and as people save it", async () => {
  const config = { 'connector.class': 'C', 'poll.interval.ms': 20, 'provide.transaction.metadata': true }
  const dir = project({
    'bare.json': JSON.stringify(config),
    'wrapped.json': `\uFEFF${JSON.stringify({ name: 'shop', config }, null, 2).replaceAll('\n', '\r\n')}`,
    'other.json': '["shop"]',
  })
  const read = { 'connector.class': 'C', 'poll.interval.ms': '20', 'provide.transaction.metadata': 'true' }
  expect(await loadConnector(join(dir, 'bare.json'))).toEqual(read)
  expect(await loadConnector(join(dir, 'wrapped.json'))).toEqual(read)
  await expect(loadConnector(join(dir, 'other.json'))).rejects.toThrow(/names no connector.class/)
})

test('a feed covers a set of GTIDs once it has the last of each source', () => {
  const [one, two] = ['3e11fa47-71ca-11e1-9e33-c80aa9429562', '4e11fa47-71ca-11e1-9e33-c80aa9429562']
  const has = (told, logged) => covers(parseGtids(told), parseGtids(logged))
  expect(has(`${one}:17,${two}:3`, `${one}:1-5:9-17,\n${two}:1-3`)).toBe(true)
  expect(has(`${one}:16,${two}:3`, `${one}:1-5:9-17,\n${two}:1-3`)).toBe(false)
  expect(has('0-1-10', '0-1-9')).toBe(true)
  expect(has('0-1-10', '0-1-9,1-1-2')).toBe(false)
  expect(has('0-1-10', '')).toBe(false)
})
