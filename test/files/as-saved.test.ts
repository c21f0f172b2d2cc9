import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { loadParams } from '../../src/files/load-params.js'
import { loadRecording } from '../../src/recording/load-recording.js'
import { loadBundle } from '../../src/replay/bundle-file.js'
import { project } from '../support/cli.js'
import { HAR, recordHar, savedFiles } from './samples.js'

const paramsIn = (content) => loadParams(join(project({ params: content }), 'params'), [])
const utf16 = (text) => Buffer.from(text, 'utf16le')

/** The sample's text, and how to read a file in its place. */
async function sampleOf(name) {
  if (name === 'save.har')
    return [JSON.stringify(HAR, null, 2), async (content) => (await recordHar(content)).exchanges]
  const files = await savedFiles()
  const load = name === 'workflow.json' ? loadBundle : loadRecording
  const read = async (content) => ({
    ...(await load(project({ ...files, [name]: content }))),
    dir: '',
    file: '',
  })
  return [files[name], read]
}

const SAVINGS = {
  'a BOM': (text) => `\uFEFF${text}`,
  CRLF: (text) => text.replaceAll('\n', '\r\n'),
  CR: (text) => text.replaceAll('\n', '\r'),
  'blank lines around it': (text) => `\n \n${text}\n\n`,
  "PowerShell's UTF-16": (text) => utf16(`\uFEFF${text.replaceAll('\n', '\r\n')}`),
  'big-endian UTF-16': (text) => utf16(`\uFEFF${text}`).swap16(),
}

const SLIPS = [
  [(text) => `Order export\n${text}`, ':1: .* has a title'],
  [(text) => `\`\`\`json\n${text}\`\`\`\n`, ':1: .* has a Markdown fence'],
  [(text) => `\n// checked\n${text}`, ':2: .* has a comment'],
  [(text) => text.replace(/\}\s*$/, ',}'), 'has a comma before a closing bracket'],
  [(text) => text.replace(/"(\w+)"/, '“$1”'), 'has curly quotes'],
  [(text) => text.replace(/"(\w+)"/, "'$1'"), 'has single quotes'],
  [(text) => text.replace('":', '":\u00a0'), 'has a no-break space'],
  [(text) => text.replace(/(": ?)\d+/, '$1NaN'), 'has a word that is no JSON value'],
  [(text) => text.trimEnd().slice(0, -1), 'is cut off'],
  [(text) => Buffer.from(text.replace('"', '"é'), 'latin1'), 'is neither UTF-8 nor UTF-16'],
  [utf16, 'is neither UTF-8 nor UTF-16 with a BOM'],
]

describe.each(['save.har', 'meta.json', 'events.jsonl', 'network.jsonl', 'database.json', 'workflow.json'])(
  '%s',
  (name) => {
    test('reads the same however it was saved', async () => {
      const [text, read] = await sampleOf(name)
      const plain = await read(text)
      expect(JSON.stringify(plain)).toContain('Café crème')
      for (const [how, save] of Object.entries(SAVINGS)) expect(await read(save(text)), how).toEqual(plain)
    })

    test('is refused for a slip by its cause, with none of its values', async () => {
      const [text, read] = await sampleOf(name)
      for (const [slip, cause] of SLIPS) {
        const error = await read(slip(text)).catch((thrown) => thrown)
        expect(error).toMatchObject({ name: 'InputError', message: expect.stringMatching(cause) })
        expect(error.message).not.toMatch(/Caf|Order export/)
      }
    })
  },
)

test.each([
  'zip: 007\nprice: 1.10\nok: no\nday: 2027-02-03\nnote: Café\n',
  '{\n"zip": "007",\n"price": 1.10,\n"ok": "no",\n"day": "2027-02-03",\n"note": "Café"\n}\n',
  '{\n"zip": 007, # as typed\n"price": 1.10,\nok: no,\n"day": 2027-02-03,\n"note": \'Café\',\n}\n',
])('params stay what was typed however they were saved (%#)', async (text) => {
  const typed = { zip: '007', price: { num: '1.10' }, ok: 'no', day: '2027-02-03', note: 'Café' }
  for (const [how, save] of Object.entries(SAVINGS)) expect(await paramsIn(save(text)), how).toEqual(typed)
})

test.each([
  ['{"a": 1,\n// the note\n"b": 2}', ':2: the params file has a comment'],
  ['// order\n{"a": 1}', ':1: the params file has a comment'],
  ['{"a": 1,\n“b”: 2}', ':2: the params file has curly quotes'],
  ['{"a": “x”}', ':1: the params file has curly quotes'],
  ['Order 7\n{"a": 1}', ':1: this line is not "key: value"'],
])('the params %j are refused, and not read as YAML with other names', (text, cause) =>
  expect(paramsIn(text)).rejects.toThrow(cause),
)

test('a recorded cell that is no value is refused by its path', async () => {
  const [text, read] = await sampleOf('database.json')
  await expect(read(text.replace('{"num":"1"}', '1'))).rejects.toThrow(
    '`before.orders.rows.0` is missing or of the wrong type',
  )
})
