import { readdir } from 'node:fs/promises'
import { basename, join, resolve } from 'node:path'
import type { z } from 'zod'
import { parseJsonText } from '../files/json-text.js'
import { readText } from '../files/read-text.js'
import { InputError, type FilePlace } from '../model/errors.js'
import { isJsonObject, parseExactJson, toParams } from '../model/json.js'
import { orNothing } from '../model/or-nothing.js'
import type { Params } from '../model/value.js'
import {
  databaseSchema,
  eventSchema,
  exchangeSchema,
  FILES,
  metaSchema,
  networkHeadSchema,
  SCHEMAS,
  withoutNulls,
} from './file-schemas.js'
import type { RecordedDatabase, RecordedEvent, RecordedExchange, Recording } from './recording.js'

/** Of `events.jsonl` and of `network.jsonl`. */
const MAX_LINES = 5_000_000

interface Line {
  readonly text: string
  readonly place: FilePlace
}

/** Reads a recording of ours or of OpenAdapt's. A broken one is an `InputError`. */
export async function loadRecording(dir: string): Promise<Recording> {
  const present = await filesOf(dir)
  const metaFile = join(dir, FILES.meta)
  const metaText = present.has(FILES.meta) ? await readText(metaFile, 'recording', 'captured') : '{}'
  const meta = parse({ text: metaText, place: { file: metaFile } }, metaSchema, SCHEMAS.meta)
  const named = (name: string, promised: unknown): string | undefined => {
    if (present.has(name)) return join(dir, name)
    if (promised) throw broken(`${name} is missing, though ${FILES.meta} names it`, { file: dir })
    return undefined
  }
  const eventsFile = named(FILES.events, meta.events)
  const networkFile = named(basename(meta.network_capture?.file ?? FILES.network), meta.network_capture)
  const databaseFile = named(FILES.database, meta.database_capture)
  return {
    dir,
    meta: {
      id: meta.id ?? basename(resolve(dir)),
      createdAt: meta.created_at ?? '',
      ...(meta.app_url !== undefined && { appUrl: meta.app_url }),
      ...(meta.viewport && { viewport: meta.viewport }),
      ...(meta.actor !== undefined && { actor: meta.actor }),
      params: exactParams(metaText, metaFile),
      secretParams: meta.secret_params ?? [],
    },
    events: eventsFile ? await readEvents(eventsFile, meta.events) : [],
    exchanges: networkFile ? await readExchanges(networkFile, meta.network_capture?.exchanges) : [],
    ...(databaseFile && { database: await readDatabase(databaseFile) }),
    warnings: present.has(FILES.meta) ? [] : [`${dir} has no ${FILES.meta}, and so no params`],
  }
}

async function filesOf(dir: string): Promise<Set<string>> {
  const refusal = (problem: string): InputError =>
    new InputError('not-a-recording', problem, 'Give the folder that readback record --out wrote.', {
      file: dir,
    })
  const names = await readdir(dir).catch(({ code }: NodeJS.ErrnoException) => {
    const causes: Record<string, string> = { ENOENT: 'there is no such folder', ENOTDIR: 'it is a file' }
    throw refusal(`cannot read the recording: ${causes[code ?? ''] ?? code}`)
  })
  if (Object.values(FILES).some((name) => names.includes(name))) return new Set(names)
  throw refusal(`it is not a recording: it has no ${FILES.meta}, ${FILES.events} or ${FILES.network}`)
}

function exactParams(text: string, file: string): Params {
  const meta = orNothing(() => parseExactJson(text))
  if (meta === undefined) throw broken('it gives two values for one key', { file })
  return isJsonObject(meta) && isJsonObject(meta.params) ? toParams(meta.params) : {}
}

async function readEvents(file: string, promised: number | undefined): Promise<RecordedEvent[]> {
  const events = (await linesOf(file)).map((line) => parse(line, eventSchema))
  checkCount(events.length, promised, `events, but ${FILES.meta} counts`, { file })
  return events
}

async function readExchanges(file: string, promised: number | undefined): Promise<RecordedExchange[]> {
  const [first, ...lines] = await linesOf(file)
  if (!first) throw broken('it is empty', { file })
  const head = parse(first, networkHeadSchema, SCHEMAS.network)
  const exchanges = lines.map((line) => parse(line, exchangeSchema))
  checkCount(exchanges.length, head.exchanges, 'requests, but its header counts', first.place)
  checkCount(exchanges.length, promised, `requests, but ${FILES.meta} counts`, { file })
  return exchanges
}

async function readDatabase(file: string): Promise<RecordedDatabase> {
  const text = await readText(file, 'recording', 'captured')
  const { schema: _, ...database } = parse({ text, place: { file } }, databaseSchema, SCHEMAS.database)
  return database as unknown as RecordedDatabase
}

async function linesOf(file: string): Promise<Line[]> {
  const lines = (await readText(file, 'recording', 'captured')).split(/\r\n?|\n/, MAX_LINES + 1)
  if (lines.length > MAX_LINES) {
    const problem = `the recording has more than the limit of ${MAX_LINES} lines`
    throw new InputError('file-too-large', problem, 'Record one save at a time.', { file })
  }
  return lines.flatMap((text, at) => (text.trim() === '' ? [] : [{ text, place: { file, line: at + 1 } }]))
}

/** No message quotes the text, which holds record values. */
function parse<T>({ text, place }: Line, schema: z.ZodType<T>, version?: string): T {
  const data = parseJsonText(text, place, ({ problem, hint }, at) => broken(`it ${problem}`, at, hint))
  if (version && isJsonObject(data) && data.schema !== undefined && data.schema !== version) {
    const hint = 'Update readback, or record the save again.'
    throw new InputError('recording-version', `its schema is not ${version}`, hint, place)
  }
  const result = schema.safeParse(withoutNulls(data))
  if (result.success) return result.data
  const path = result.error.issues[0]?.path.join('.')
  throw broken(path ? `\`${path}\` is missing or of the wrong type` : 'it is not a JSON object', place)
}

function checkCount(found: number, promised: number | undefined, what: string, place: FilePlace): void {
  if (promised !== undefined && found !== promised)
    throw broken(`it holds ${found} ${what} ${promised}`, place)
}

function broken(problem: string, place: FilePlace, hint = 'Record the save again.'): InputError {
  return new InputError('broken-recording', `the capture is broken: ${problem}`, hint, place)
}
