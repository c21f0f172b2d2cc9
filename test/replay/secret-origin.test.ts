import { chmodSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test, vi } from 'vitest'
import { launchBrowser } from '../../src/recording/browser/launch.js'
import { compile } from '../../src/replay/compile.js'
import { DomReplayer } from '../../src/replay/dom-replayer.js'
import { project } from '../support/cli.js'
import { available } from '../support/needs.js'
import { recordingOf, server } from './support.js'

const FIELD = `<input id=pw type=password autofocus oninput="fetch('/typed', {method: 'POST', body: this.value})">`
const site = (page) => server((response) => response.setHeader('content-type', 'text/html').end(page))
const redirecting = (to) => server((response) => response.writeHead(302, { location: to.url }).end())

/** Types the password, as it was recorded on `typedAt`. */
async function type({ app, typedAt = app, structural = { selector: '#pw' }, baseUrl }) {
  const event = { i: 0, t: 0, kind: 'type', secret: true, param: 'pw', url_before: typedAt, structural }
  const bundle = { ...compile(recordingOf([], {}, [event])), appUrl: app }
  const replayer = new DomReplayer(bundle, {
    params: {},
    env: { OPENADAPT_FLOW_SECRET_PW: 's3cr3t' },
    baseUrl,
    timeoutS: 30,
  })
  try {
    await replayer.approach()
    await replayer.save()
  } finally {
    await replayer.close()
  }
}

describe.runIf(available('chromium'))('a secret', { timeout: 120_000 }, () => {
  test('is not typed after a redirect to another origin, nor into its frame', async () => {
    const other = await site(FIELD)
    const [moved, framing] = [await redirecting(other), await site(`<iframe src="${other.url}"></iframe>`)]
    await expect(type({ app: moved.url })).rejects.toThrow('another origin')
    await expect(type({ app: moved.url, structural: null })).rejects.toThrow('another origin')
    const structural = { selector: '#pw', frame_path: ['iframe'] }
    await expect(type({ app: framing.url, structural })).rejects.toThrow('another origin')
    expect(other.got).toEqual([])
  })

  test('is typed at the sign-in service that it was recorded at, and where --base-url has moved the app', async () => {
    const target = await site(FIELD)
    const moved = await redirecting(target)
    await type({ app: moved.url, typedAt: `${target.url}/login` })
    await type({ app: moved.url, baseUrl: target.url })
    expect(target.got.map(({ body }) => body)).toEqual(['s3cr3t', 's3cr3t'])
  })
})

test("a person's browser is never started without its sandbox", async () => {
  const dir = project({ chromium: '#!/bin/sh\necho "$@" >> "$0.args"\nexit 1\n' })
  chmodSync(join(dir, 'chromium'), 0o755)
  vi.stubEnv('READBACK_CHROMIUM', join(dir, 'chromium'))
  await expect(launchBrowser({ headed: true }).finally(vi.unstubAllEnvs)).rejects.toThrow('cannot start')
  expect(readFileSync(join(dir, 'chromium.args'), 'utf8')).not.toContain('--no-sandbox')
})
