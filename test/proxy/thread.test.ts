import { expect, onTestFinished, test } from 'vitest'
import { deferred } from '../../src/model/deferred.js'
import { startProxyThread } from '../../src/proxy/start-proxy-thread.js'
import { httpApp } from './wire.js'

test('once it has caught up, the thread that judges knows every write that reached the app unheld', async () => {
  const [heard, answers] = [[], deferred()]
  let reached = deferred()
  const app = await httpApp((_, response) => {
    reached.resolve()
    void answers.promise.then(() => response.end())
  })
  const proxy = await startProxyThread({
    upstream: app,
    port: 0,
    keepRequestBytes: 100,
    keepReplyBytes: 0,
    holdMs: 30_000,
    passesCrowds: () => true,
    onExchange: (exchange) => void heard.push(exchange),
  })
  onTestFinished(() => proxy.close())
  const sent = []
  for (const body of ['alone', 'beside it', 'and a third']) {
    sent.push(fetch(proxy.url, { method: 'POST', body }))
    await reached.promise
    reached = deferred()
    await proxy.caughtUp()
    expect(heard).toHaveLength(sent.length)
  }
  answers.resolve()
  await Promise.all(sent)
  expect(heard.map(({ isSent }) => isSent)).toEqual([false, true, true])
  // No one asks for these, and they still come.
  const endings = await Promise.all(heard.map(({ ended }) => ended))
  expect(endings.map(({ reply }) => reply.status)).toEqual([200, 200, 200])
})
