import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { afterAll, describe, expect, test } from 'vitest'
import { runSql } from '../../bench/check/engines.js'
import { FAULTS, schema } from '../../bench/load/shop.js'
import { balanced, fleetAt, order, startShop, until, writeChecks } from '../../scripts/kafka/fleet.js'
import { TopicReader } from '../../src/gateways/fleet/kafka/topic-reader.js'
import { createTopics } from '../../src/gateways/fleet/kafka/client.js'
import { VerdictLog } from '../../src/gateways/fleet/worker/verdict-log.js'
import { loadKafka } from '../../src/sources/debezium/kafka-client.js'

const TASK = `actor: "1"
writes:
  - {kind: north, params: {ref: a, shop: S1, cents: 100}}
  - {kind: south, params: {ref: b, shop: S1, cents: 100}}
`
/** On a busy machine, Kafka may take longer than a write is held by default. */
const PATIENT = ['--hold-ms', '60000']
const OTHER_KEY = { READBACK_FLEET_KEY: 'another key which is long enough too' }

/** The fleet's tests, for a file that has started Kafka. Most of their time is waiting, so they run side by side. */
export function describeFleet(kafkaOf) {
  const cleanUps = []

  async function shopFleet(name, databases, actor = undefined) {
    const cwd = mkdtempSync(join(tmpdir(), 'readback-fleet-'))
    const urls = Object.fromEntries(databases.map((one) => [one, `sqlite:${join(cwd, `${one}.db`)}`]))
    const sessions = [
      'CREATE TABLE sessions (token TEXT, clerk INT)',
      "INSERT INTO sessions VALUES ('s3cret-cookie', 7)",
    ]
    for (const url of Object.values(urls)) await runSql(url, [...schema('sqlite'), ...sessions])
    writeChecks(cwd, urls, actor)
    writeFileSync(join(cwd, 'task.yaml'), TASK)
    const shop = await startShop(urls)
    const fleet = fleetAt(cwd, kafkaOf().broker, name, shop.url)
    cleanUps.push(() => {
      fleet.kill()
      shop.close()
      rmSync(cwd, { recursive: true, force: true, maxRetries: 3 })
    })
    /** Once each of these has a verdict: its verdicts, each with what its first reason is about. */
    const outcomes = async (refs) => {
      const found = await until('each has a verdict', async () => {
        const all = await fleet.verdicts()
        return refs.every((ref) => all.has(ref)) && all
      })
      const told = ({ final, reason_codes: [code], about }) =>
        code === 'not-watched' ? `${final} ${about}` : final
      return refs.map((ref) => found.get(ref).map(told).join(' and '))
    }
    const reaches = (ref) => until(`the app has ${ref}`, () => shop.seen.includes(ref))
    const json = (file) => JSON.parse(readFileSync(join(cwd, file), 'utf8'))
    return { ...fleet, cwd, shop, outcomes, reaches, json }
  }

  describe('a fleet', () => {
    afterAll(() => cleanUps.forEach((step) => step()))
    let survivors

    test.concurrent('judges as one process would, and a killed worker or gateway costs no write its one verdict', async () => {
      const fleet = await shopFleet('busy', ['north', 'south'])
      const workers = await Promise.all([1, 2].map(() => fleet.start('worker')))
      const gateways = await Promise.all([1, 2, 3].map(() => fleet.start('shadow', PATIENT)))
      await balanced(workers, 2)
      const faults = [...Array.from({ length: 19 }, () => ''), ...FAULTS]
      const send = (fault, n) =>
        order(gateways[n % 3].url, n % 2 ? 'north' : 'south', `o${n}`, {
          fault,
          clerk: n,
          shop: `S${n + 1}`,
          delayMs: 5 * n,
        })
      await Promise.all(faults.map(send))
      expect(await fleet.outcomes(faults.map((_, n) => `o${n}`))).toEqual(
        faults.map((fault) => (fault ? 'REFUTED' : 'CONFIRMED')),
      )

      const [victim, heir] = workers[0].databases()[0].endsWith('north.db') ? workers : workers.toReversed()
      const slow = [
        order(gateways[1].url, 'north', 'orphan', { fault: 'stray row', delayMs: 1500 }),
        order(gateways[0].url, 'south', 'unanswered', { delayMs: 1500 }),
      ]
      await Promise.all(['orphan', 'unanswered'].map(fleet.reaches))
      victim.signal('SIGKILL')
      gateways[0].signal('SIGKILL')
      await Promise.all([...slow, order(gateways[2].url, 'north', 'meanwhile')])
      expect(await fleet.outcomes(['orphan', 'meanwhile', 'unanswered'])).toEqual([
        'UNCERTAIN worker',
        'UNCERTAIN worker',
        'UNCERTAIN gateway',
      ])
      await balanced([heir], 2)
      await order(gateways[1].url, 'north', 'after')
      expect(await fleet.outcomes(['after'])).toEqual(['CONFIRMED'])
      expect([...(await fleet.verdicts()).values()].map(({ length }) => length)).toEqual(
        fleet.shop.seen.map(() => 1),
      )

      expect(await gateways[2].stop()).toBe(0)
      expect(gateways[2].log.at(-1).counts).toEqual({ CONFIRMED: 6, REFUTED: 2, UNCERTAIN: 1, PENDING: 0 })
      expect(await (await fetch(`${heir.metrics}/metrics`)).text()).toMatch(
        /readback_verdicts_total\{kind="north",verdict="UNCERTAIN",reason="not-watched"\} 2/,
      )
      survivors = { fleet, gateway: gateways[1], worker: heir }
    })

    test.concurrent("sends a task's write once, whichever guard or worker is lost", async () => {
      const fleet = await shopFleet('guarded', ['north', 'south'])
      const worker = await fleet.start('worker')
      const guardIn = (out, ...more) => ['--task', 'task.yaml', '--out', out, ...more]
      const guard = await fleet.start('guard', guardIn('first'))
      const second = fleet.launch('guard', guardIn('second'))
      const [first, repeat] = [await order(guard.url, 'north', 'a'), await order(guard.url, 'north', 'a')]
      const shown = ({ status, headers, text }) => [
        status,
        headers.get('readback-verdict'),
        headers.get('set-cookie'),
        text,
      ]
      expect([first, repeat].map(shown)).toEqual([
        [201, 'CONFIRMED', 'session=from-the-app', '{"ref":"a"}'],
        [201, 'CONFIRMED', null, '{"ref":"a"}'],
      ])
      expect(JSON.parse((await order(guard.url, 'south', 'b', { cents: 9 })).text).code).toBe(
        'differs-from-task',
      )
      expect((await order(guard.url, 'south', 'b')).status).toBe(201)
      expect([await second.exited, second.stderr]).toEqual([
        2,
        expect.stringContaining('another guard of this fleet has this task'),
      ])
      expect(await guard.stop()).toBe(0)
      expect(fleet.json('first/task.json')).toMatchObject({
        verdict: 'CONFIRMED',
        writes: [{ entry: 1 }, { entry: 2 }],
      })
      expect(await fleet.outcomes(['a', 'b'])).toEqual(['CONFIRMED', 'CONFIRMED'])

      const again = await fleet.start('guard', guardIn('again', '--run', 'two'))
      const held = order(again.url, 'north', 'a', { delayMs: 1000 })
      await until('the app has it', () => fleet.shop.seen.length === 3)
      worker.signal('SIGKILL')
      const heir = await fleet.start('worker')
      expect(JSON.parse((await held).text)).toMatchObject({ sent: true, verdict: 'INDETERMINATE' })
      await until('it has a worker', async () =>
        /database_up.* 1/.test(await (await fetch(`${again.metrics}/metrics`)).text()),
      )
      expect((await order(again.url, 'north', 'a')).status).toBe(409)
      expect(await again.stop()).toBe(3)
      expect(fleet.shop.seen).toEqual(['a', 'b', 'a'])
      expect(await fleet.outcomes(['a'])).toEqual(['CONFIRMED and UNCERTAIN guard'])
      expect(await heir.stop()).toBe(0)
    })

    test.concurrent('joins a retry through another gateway, and shows Kafka no value and no credential', async () => {
      const actor = '{cookie: sid, lookup: sessions.clerk, where: {token: {param: credential}}}'
      const fleet = await shopFleet('sealed', ['north'], actor)
      await balanced([await fleet.start('worker')], 1)
      const [one, other, stranger] = await Promise.all(
        [{}, {}, OTHER_KEY].map((env) => fleet.start('shadow', PATIENT, env)),
      )
      const sent = { clerk: 7, cents: 987_654_321, headers: { cookie: 'sid=s3cret-cookie' } }
      const first = order(one.url, 'north', 'tried-twice', { ...sent, fault: 'missing', delayMs: 1000 })
      await fleet.reaches('tried-twice')
      await Promise.all([
        first,
        order(other.url, 'north', 'tried-twice', sent),
        order(stranger.url, 'north', 'foreign', { ...sent, fault: 'missing' }),
      ])
      const verdicts = await until(
        'both are judged',
        async () => (await fleet.messages('verdicts')).length === 2 && fleet.messages('verdicts'),
      )
      expect(verdicts.map(({ requests, item }) => [requests.length, item.final, item.about])).toEqual([
        [1, 'UNCERTAIN', 'key'],
        [2, 'CONFIRMED', undefined],
      ])
      const all = await fleet.messages('')
      expect(JSON.stringify(all)).not.toMatch(/s3cret|tried-twice|987654321|sqlite:/)
      expect(all.filter(({ schema }) => !/^readback\.fleet-\w+\/v1$/.test(schema))).toEqual([])
    })

    test.concurrent('knows a late retry of a write that another worker had, or that none judged', async () => {
      const fleet = await shopFleet('retried', ['north'])
      const worker = await fleet.start('worker')
      await balanced([worker], 1)
      const gateway = await fleet.start('shadow', PATIENT)
      const send = (ref, fault = '') =>
        order(gateway.url, 'north', ref, { fault, headers: { 'idempotency-key': ref } })
      await send('judged')
      await fleet.outcomes(['judged'])
      await worker.stop()
      await send('unjudged')
      await balanced([await fleet.start('worker')], 1)
      // A retry is undecided in any case for as long as the first attempt's rows may still come.
      await sleep(2000)
      const refs = ['judged', 'unjudged', 'new']
      for (const ref of refs) await send(ref, ref === 'unjudged' ? 'missing' : '')
      await until('all are judged', async () => (await fleet.messages('verdicts')).length === 5)
      expect(await fleet.outcomes(refs)).toEqual([
        'CONFIRMED and UNCERTAIN',
        'UNCERTAIN worker and UNCERTAIN',
        'CONFIRMED',
      ])
    })

    test.concurrent('lets no worker that was replaced publish a second verdict', async () => {
      const kafka = await loadKafka({ brokers: [kafkaOf().broker] })
      const admin = new kafka.library.Admin({ ...kafka.options, retries: 3 })
      await createTopics(admin, new Map([['fenced', {}]])).finally(() => admin.close())
      const reader = new TopicReader(kafka, 'fenced')
      const [old, heir] = [1, 2].map(() => new VerdictLog(kafka, 'fenced', 0n, reader, () => {}))
      const verdict = (final, ...requests) => ({ requests, item: { id: requests[0], final } })
      expect(await old.add(verdict('CONFIRMED', 'a'))).toBe(true)
      const byHeir = ['a', 'b', 'c'].map((id) => heir.add(verdict('UNCERTAIN', id)))
      expect(await Promise.all(byHeir)).toEqual([false, true, true])
      expect(
        await Promise.all([old.add(verdict('CONFIRMED', 'b')), old.add(verdict('REFUTED', 'c', 'd'))]),
      ).toEqual([false, true])
      const told = []
      await reader.readToEnd(({ value }) => told.push(JSON.parse(value)))
      expect(told.map(({ requests, item }) => `${requests} ${item.final}`)).toEqual([
        'a CONFIRMED',
        'b UNCERTAIN',
        'c UNCERTAIN',
        'd REFUTED',
      ])
      await Promise.all([old, heir, reader].map((one) => one.close()))
    })

    test("with the broker killed, shadow's traffic flows and gets its verdicts later, and a guard passes no write", async () => {
      const { fleet, gateway, worker } = survivors
      const guard = await fleet.start('guard', ['--task', 'task.yaml'])
      kafkaOf().signal('broker', 'SIGKILL')
      try {
        await until('the guard is not ready', async () => !(await guard.isReady()))
        expect((await order(guard.url, 'north', 'a')).status).toBe(503)
        expect((await order(gateway.url, 'north', 'blind', { fault: 'stray row' })).status).toBe(201)
      } finally {
        await kafkaOf().start('broker')
      }
      // A broker listens before it leads its partitions again.
      await until('the broker serves its topics', () => fleet.verdicts().catch(() => false))
      expect(await fleet.outcomes(['blind'])).toEqual(['UNCERTAIN kafka'])
      expect(fleet.shop.seen).not.toContain('a')
      expect(await worker.stop()).toBe(0)
    })
  })
}
