import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { sendDump } from '../../../src/sources/mysql/dump-command.js'
import { openDatabase } from '../../../src/sources/open-database.js'
import { database } from '../../support/databases.js'
import { available } from '../../support/needs.js'

function packet(...parts) {
  const bytes = Buffer.concat([[0, 0, 0, 0], ...parts].map((part) => Buffer.from(part)))
  bytes.writeUIntLE(bytes.length - 4, 0, 3)
  return bytes
}

/** Dumps from a server that answers with `pieces`, one write each. */
async function dumpFrom(pieces) {
  const server = createServer({ noDelay: true }, async (socket) => {
    await once(socket, 'data')
    for (const piece of pieces) await new Promise((sent) => socket.write(piece, () => setTimeout(sent, 1)))
    socket.end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close())
  const events = []
  const error = await new Promise((end) =>
    sendDump(connect(server.address().port, '127.0.0.1'), 'log.1', 4, {
      event: (one) => events.push(one),
      end,
    }),
  )
  return { events, error }
}

test('events are read whole, however the network cuts them', async () => {
  const bytes = Buffer.concat([packet([0], 'one'), packet([0], 'two'), packet([0xfe])])
  for (const pieces of [[bytes], [...bytes].map((byte) => Buffer.from([byte]))]) {
    const { events, error } = await dumpFrom(pieces)
    expect([events.map(String), error]).toEqual([['one', 'two'], undefined])
  }
})

test.each(['', 'rest'])(
  'an event that fills a packet is joined with the next, which holds "%s"',
  async (rest) => {
    const most = Buffer.alloc(0xff_ff_fe, 'x')
    const { events } = await dumpFrom([packet([0], most), packet(rest), packet([0xfe])])
    expect(events.map((event) => event.equals(Buffer.concat([most, Buffer.from(rest)])))).toEqual([true])
  },
)

test("an error has the server's code, and none of its text", async () => {
  const { error } = await dumpFrom([packet([0xff, 0xd4, 0x04], '#HY000private')])
  expect(error.code).toBe('ER_SOURCE_FATAL_ERROR_READING_BINLOG')
  expect(error.message).not.toContain('private')
})

test.runIf(available('mysql'))('the binlog is read where the URL asks for compression', async () => {
  const app = await database('mysql', 'CREATE TABLE t (id INT PRIMARY KEY)')
  const source = await openDatabase({ url: `${app.url}?compress=true` }, { method: 'log' })
  onTestFinished(source.close)
  const watch = await source.watch()
  onTestFinished(() => watch.close())
  await app.exec('INSERT INTO t VALUES (1)')
  const period = await watch.next()
  expect(period).toMatchObject({ method: { name: 'binlog' }, changes: [{ change: 'added' }], gaps: [] })
  expect(period.method.whyNotFaster).toBeUndefined()
})
