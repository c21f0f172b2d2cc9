import { existsSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadRecording } from '../../src/recording/load-recording.js'
import { requestOf } from '../../src/recording/request-of.js'
import { saveRecording } from '../../src/recording/save-recording.js'
import { project, root } from '../support/cli.js'

const recording = {
  meta: {
    id: 'a',
    createdAt: 'now',
    params: { n: { num: '9007199254740993' }, tags: ['é'] },
    secretParams: ['pin'],
  },
  events: [{ i: 0, kind: 'click', t: 0.5, frame_path: ['#main'] }],
  exchanges: [{ seq: 1, t: 0.4, method: 'POST', url: 'http://app.test/', status: null, form: [['a', '1']] }],
}

test.each(['', 'new/rec'])('what is saved in "%s" loads the same, and is never replaced', async (folder) => {
  const dir = join(project(), folder)
  await saveRecording(dir, recording)
  await expect(saveRecording(dir, { ...recording, events: [] })).rejects.toMatchObject({
    code: 'recording-exists',
  })
  expect(await loadRecording(dir)).toEqual({ dir, ...recording, warnings: [] })
  expect(readdirSync(dir)).toEqual(['.gitignore', 'events.jsonl', 'meta.json', 'network.jsonl'])
})

test.each(['events.jsonl', 'network.jsonl'])('a recording that has lost its %s is refused', async (name) => {
  const dir = project()
  await saveRecording(dir, recording)
  rmSync(join(dir, name))
  await expect(loadRecording(dir)).rejects.toThrow(`${name} is missing`)
})

const header = (exchanges) => `{"schema": "openadapt.network-capture/1", "exchanges": ${exchanges}}\n`
const line =
  '{"seq": 1, "t": -0.1, "method": "POST", "url": "/a", "status": 200, "location": null, "body": "{\\"a\\": \\"é\\"}"}\n'

test.each([
  ['a BOM and CRLF', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['UTF-16', (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
])('files with %s are read', async (_, save) => {
  const dir = project({
    'meta.json': save('{"params": {"a": "é"}}\n'),
    'network.jsonl': save(header(1) + line),
  })
  const { meta, exchanges } = await loadRecording(dir)
  expect(meta.params).toEqual({ a: 'é' })
  expect((await requestOf(exchanges[0])).body).toEqual({ a: 'é' })
})

test.each([
  [
    'network.jsonl',
    header(2) + line + line.slice(0, 40),
    'network.jsonl:3: the capture is broken: it is cut off',
  ],
  [
    'network.jsonl',
    header(2) + line,
    'network.jsonl:1: the capture is broken: it holds 1 requests, but its header counts 2',
  ],
  ['network.jsonl', line, 'network.jsonl:1: the capture is broken: `schema` is missing'],
  ['network.jsonl', '', 'it is empty'],
  ['network.jsonl', header(0).replace('/1', '/2'), 'its schema is not openadapt.network-capture/1'],
  ['events.jsonl', '\n{"i": 0, "t": 1}', 'events.jsonl:2: the capture is broken: `kind` is missing'],
  ['meta.json', '{\n"id": "a",\n"params": {', 'meta.json:3: the capture is broken'],
  ['meta.json', '[]', 'not a JSON object'],
  ['database.json', '{"url": "sqlite:a"}', '`period` is missing'],
  ['notes.txt', '', 'it is not a recording'],
])('a bad %s is refused (%#)', async (name, text, problem) => {
  await expect(loadRecording(project({ [name]: text }))).rejects.toMatchObject({
    name: 'InputError',
    message: expect.stringContaining(problem),
  })
})

const samples = join(root, '../shared/samples/openadapt/recordings')
if (existsSync(samples)) {
  test.each(readdirSync(samples))("OpenAdapt's recording %s loads", async (name) => {
    const { events } = await loadRecording(join(samples, name))
    expect(events[0]).toMatchObject({ i: 0, kind: 'click' })
  })
}
