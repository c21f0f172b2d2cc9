import { describe, expect, test } from 'vitest'
import { compile } from '../../src/replay/compile.js'
import { replayBundle } from '../../src/replay/replay-bundle.js'
import { available } from '../support/needs.js'
import { contractFor, post, recordingOf, saved, server } from './support.js'

/** Replays the typing of a note and a click on Save, on a page that saves at these events. */
async function replayed(field, button, change = {}) {
  const records = []
  const app = await server((response, { method, url, body }) => {
    if (method === 'POST') records.push({ id: records.length + 1, ...saved, note: body })
    if (url !== '/') return response.end(JSON.stringify({ records }))
    response.setHeader('content-type', 'text/html').end(`
      <script>const save = () => fetch('/api/encounter', { method: 'POST', body: note.value })</script>
      <input id=note ${field}><button id=go ${button}>Save</button>`)
  })
  const events = [
    { i: 0, t: 0, kind: 'type', param: 'note', text: saved.note, structural: { selector: '#note' } },
    { i: 1, t: 2, kind: 'click', structural: { selector: '#go' } },
  ]
  const recording = recordingOf([post(`${app.url}/api/encounter`, saved, { t: 1 })], { ...saved }, events)
  const bundle = { ...compile(recording), appUrl: `${app.url}/` }
  const contract = contractFor({ ...app, ...change })
  return { ...(await replayBundle(bundle, { contract, params: { note: 'New' }, timeoutS: 5 })), records }
}

describe.runIf(available('chromium'))(
  'a save that the page sends before its step',
  { timeout: 120_000 },
  () => {
    test('is a duplicate if the click saves again', async () => {
      expect(await replayed('oninput=save()', 'onclick=save()')).toMatchObject({
        result: { verdict: 'REFUTED' },
        records: { length: 2 },
      })
    })

    test('is the save if the click sends none, as after a delayed autosave', async () => {
      const replay = await replayed('oninput=save()', '')
      expect(replay).toMatchObject({ reportedDone: true, sent: true, result: { verdict: 'CONFIRMED' } })
    })

    test('is not sent if the records cannot be read', async () => {
      expect(await replayed('oninput=save()', '', { url: 'http://127.0.0.1:1' })).toMatchObject({
        sent: false,
        records: [],
        result: { verdict: 'INDETERMINATE' },
      })
    })
  },
)
