import { closeSync, fstatSync, mkdirSync, openSync, readSync, writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js'
import { readBytes } from '../../files/read-text.js'
import { InputError, messageOf, type FilePlace } from '../../model/errors.js'
import { orNothing } from '../../model/or-nothing.js'
import { asciiJson } from './digests.js'
import { EPISODE_VERSION, type Episode, episodeSchema, IDLE_VERSION, idleSchema } from './episode.js'
import type { Sketch } from './sketch.js'

export interface FiledEpisode extends Episode {
  readonly file: string
}

export interface EpisodeLog {
  readonly episodes: readonly FiledEpisode[]
  /** The transactions that were seen while no write was open. */
  readonly idle: readonly Sketch[]
  /** Lines that a kill cut short. */
  readonly torn: number
  /** Lines that an earlier file holds too. One check must not count twice. */
  readonly repeated: number
}

const LINE_STARTS = [EPISODE_VERSION, IDLE_VERSION].map((version) => `{"schema_version":"${version}"`)
const HINT = 'Give the episodes.jsonl that "learn collect" wrote, or remove the line.'

/** Appends the lines in one write. After a line that a kill cut short, it starts a new one. */
export function appendEpisodes(file: string, episodes: readonly object[]): void {
  const lines = episodes.map(
    (keys) => `${asciiJson(JSON.stringify({ schema_version: EPISODE_VERSION, ...keys }))}\n`,
  )
  let handle: number | undefined
  try {
    mkdirSync(dirname(file), { recursive: true })
    handle = openSync(file, 'a+')
    const { size } = fstatSync(handle)
    if (size > 1 && getBOMEncoding(bytesAt(handle, 0, 2))?.startsWith('utf-16'))
      throw new Error('it is not UTF-8')
    const torn = size > 0 && bytesAt(handle, size - 1, 1).toString() !== '\n'
    writeFileSync(handle, (torn ? '\n' : '') + lines.join(''))
  } catch (error) {
    const hint = 'Give --out a folder that can be written.'
    throw new InputError('file-unwritable', `cannot append to it: ${messageOf(error)}`, hint, { file })
  } finally {
    if (handle !== undefined) closeSync(handle)
  }
}

function bytesAt(handle: number, position: number, length: number): Buffer {
  const bytes = Buffer.alloc(length)
  readSync(handle, bytes, 0, length, position)
  return bytes
}

export async function readEpisodes(files: readonly string[]): Promise<EpisodeLog> {
  const log = { episodes: [] as FiledEpisode[], idle: [] as Sketch[], torn: 0, repeated: 0 }
  const firstFile = new Map<string, number>()
  for (const [position, file] of files.entries()) {
    const lines = (await linesOf(file)).map((line) => line.trim())
    for (const [index, line] of lines.entries()) {
      if (line === '') continue
      const place = { file, line: index + 1 }
      const data = parseLine(line, index === lines.length - 1, place)
      if (data === undefined) log.torn++
      else if ((firstFile.get(line) ?? position) < position) log.repeated++
      else {
        firstFile.set(line, position)
        const idle = idleSchema.safeParse(data).data
        if (idle) log.idle.push(...idle.transactions)
        else log.episodes.push({ ...episodeOf(data, place), file })
      }
    }
  }
  return log
}

async function linesOf(file: string): Promise<string[]> {
  const bytes = await readBytes(file, 'episodes file', 'captured')
  // A torn line may end inside a character, so bad bytes are no reason to refuse the file.
  return new TextDecoder(getBOMEncoding(bytes) ?? 'utf-8').decode(bytes).split(/\r\n?|\n/)
}

function parseLine(line: string, isLast: boolean, place: FilePlace): unknown {
  const data: unknown = orNothing(() => JSON.parse(line))
  const startsAsOurs = LINE_STARTS.some((start) => start.startsWith(line.slice(0, start.length)))
  if (data !== undefined || startsAsOurs || (isLast && line.startsWith('{'))) return data
  throw new InputError('invalid-episode', 'this line is not JSON', HINT, place)
}

function episodeOf(data: unknown, place: FilePlace): Episode {
  const result = episodeSchema.safeParse(data)
  if (result.success) return result.data
  const key = result.error.issues[0]?.path.join('.') || 'schema_version'
  const problem =
    key === 'schema_version' ? `this line is no ${EPISODE_VERSION}` : `"${key}" is missing or misshapen`
  throw new InputError('invalid-episode', problem, HINT, place)
}
