import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect } from 'vitest'
import { analyzeShadow } from '../../src/analyze/analyze.js'
import { recordFromHar } from '../../src/recording/har/record-from-har.js'
import { loadRecording } from '../../src/recording/load-recording.js'
import { loadBundle, saveBundle } from '../../src/replay/bundle-file.js'
import { compile } from '../../src/replay/compile.js'
import { analysisHtml } from '../../src/analyze/analysis-html.js'
import { analysisText } from '../../src/analyze/analysis-text.js'
import { scaffoldVerifier } from '../../src/infer/scaffold/scaffold-verifier.js'
import { openDatabase } from '../../src/sources/open-database.js'
import { loadBaseline } from '../../src/sources/saved/load-baseline.js'
import { saveBaseline } from '../../src/sources/saved/save-baseline.js'
import { sample } from '../analyze/rows.js'
import { HAR, savedFiles } from '../files/samples.js'
import { project } from '../support/cli.js'
import { database } from '../support/databases.js'
import { edited, edits, fuzz, jsonLines, swapped, swaps, unless } from './fuzz.js'

/** The file with bytes edited, or with members of other types. */
function damaged(name, text) {
  const reshaped = name.endsWith('.jsonl')
    ? (list) =>
        jsonLines(
          swapped(
            text
              .trimEnd()
              .split('\n')
              .map((line) => JSON.parse(line)),
            list,
          ),
        )
    : (list) => JSON.stringify(swapped(JSON.parse(text), list))
  return fc.oneof(
    edits.map((list) => edited(text, list)),
    swaps.map(reshaped),
    swaps.map(reshaped),
  )
}

function emptied(dir) {
  rmSync(dir, { recursive: true, force: true })
  return dir
}

fuzz('a damaged HAR is refused, or gives a recording that opens as it was made', 100, () => {
  const dir = project()
  const har = join(dir, 'save.har')
  return fc.asyncProperty(damaged(har, JSON.stringify(HAR)), async (content) => {
    writeFileSync(har, content)
    const made = await unless('InputError', () => recordFromHar({ har, out: emptied(join(dir, 'rec')) }))
    if (made) expect(await loadRecording(made.dir)).toEqual({ ...made, warnings: [] })
  })
})

fuzz('a damaged recording is refused, or can be scaffolded and compiled', 60, async () => {
  const { 'workflow.json': _, ...files } = await savedFiles()
  const dir = project(files)
  const out = join(project(), 'out')
  expect((await scaffoldVerifier([dir], { out })).files).not.toEqual([])
  const each = Object.entries(files).map(([name, text]) => fc.tuple(fc.constant(name), damaged(name, text)))
  return fc.asyncProperty(fc.oneof(...each), async ([damagedName, content]) => {
    for (const [name, text] of Object.entries(files))
      writeFileSync(join(dir, name), name === damagedName ? content : text)
    await unless('InputError', () => scaffoldVerifier([dir], { out: emptied(out) }))
    const bundle = await unless('InputError', async () => compile(await loadRecording(dir)))
    if (!bundle) return
    await saveBundle(out, bundle)
    expect((await loadBundle(out)).requests).toEqual(bundle.requests)
  })
})

fuzz('a damaged bundle is refused, or is kept as it was read', 100, async () => {
  const dir = project()
  return fc.asyncProperty(
    damaged('workflow.json', (await savedFiles())['workflow.json']),
    async (content) => {
      writeFileSync(join(dir, 'workflow.json'), content)
      const bundle = await unless('InputError', () => loadBundle(dir))
      if (!bundle) return
      const file = await saveBundle(emptied(join(dir, 'copy')), bundle)
      expect(await loadBundle(join(dir, 'copy'))).toEqual({ ...bundle, file })
    },
  )
})

fuzz('a damaged review log is refused, or is reported with every line that is no JSON counted', 150, () => {
  const log = join(project(), 'log.jsonl')
  const isTorn = (line) => {
    try {
      JSON.parse(line)
      return false
    } catch {
      return line.trim() !== ''
    }
  }
  const logs = ['every-matrix-cell', 'forwarded'].map((name) =>
    damaged(log, readFileSync(sample(name), 'utf8')),
  )
  return fc.asyncProperty(fc.oneof(...logs), async (content) => {
    writeFileSync(log, content)
    const analysis = await unless('InputError', () => analyzeShadow({ log, showCommands: true }))
    if (!analysis) return
    expect(analysis.unreadableAt.length).toBeGreaterThanOrEqual(
      String(content).split('\n').filter(isTorn).length,
    )
    expect(analysisText(analysis) + analysisHtml(analysis)).not.toMatch(/NaN|\[object /)
  })
})

fuzz('a damaged baseline is refused, or holds what was saved', 150, async () => {
  const app = await database(
    'sqlite',
    "CREATE TABLE t (id int PRIMARY KEY, v text); INSERT INTO t VALUES (1, 'a'), (2, 'b')",
  )
  const file = join(project(), 'baseline.json')
  const source = await openDatabase({ url: app.readerUrl })
  const surfaces = { list: { rows: [{ id: 'x' }] } }
  await saveBaseline(file, {
    database: source,
    binding: 'b',
    skipTables: [],
    keepValuesOf: ['t'],
    maxRows: 9,
    surfaces,
  })
  const load = async () => {
    const { first, ...rest } = await loadBaseline(file)
    first.spill.close()
    return { ...rest, image: first.image }
  }
  const [text, saved] = [readFileSync(file, 'utf8'), await load()]
  // Its reader relies on one entry to a line.
  const reshaped = (list) => {
    const [head, ...lines] = text.trimEnd().split('\n')
    const entries = swapped(JSON.parse(text).state.entries.slice(0, -1), list)
    return [head, ...entries.map((entry) => `${JSON.stringify(entry)},`), lines.at(-1), ''].join('\n')
  }
  expect(reshaped([])).toBe(text)
  return fc.asyncProperty(
    fc.oneof(
      edits.map((list) => edited(text, list)),
      swaps.map(reshaped),
    ),
    async (content) => {
      writeFileSync(file, content)
      expect([saved, undefined]).toContainEqual(await unless('InputError', load))
    },
  )
})
