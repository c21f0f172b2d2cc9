import { z } from 'zod'
import { parseJsonText } from '../../files/json-text.js'
import { readText } from '../../files/read-text.js'
import { InputError, type FilePlace } from '../../model/errors.js'
import { cell } from '../../model/value.js'

const MAX_ENTRIES = 100_000
const ENCODES_PARAMS = { WebInspector: true, Firefox: false, Playwright: false }

const text = z.string().nullish()
const size = z.number().nullish()
const pairs = z.array(z.object({ name: z.string(), value: text, fileName: text })).nullish()

/** `_file` and `_sha1` are Playwright's names for a body that it saved beside the HAR. */
const body = z.object({ mimeType: text, text, encoding: text, size, params: pairs, _file: text, _sha1: text })

const entrySchema = z.object({
  startedDateTime: z.string().refine((time) => !Number.isNaN(Date.parse(time))),
  _resourceType: text,
  request: z.object({
    method: z.string(),
    url: z.string(),
    headers: pairs,
    cookies: pairs,
    bodySize: size,
    postData: body.nullish(),
  }),
  response: z
    .object({
      status: size,
      headers: pairs,
      cookies: pairs,
      redirectURL: text,
      content: body.nullish(),
      _error: text,
      _failureText: text,
    })
    .nullish(),
})

export type HarEntry = z.infer<typeof entrySchema>
export type HarBody = z.infer<typeof body>
export type HarPairs = z.infer<typeof pairs>

const harSchema = z.object({
  log: z.object({ creator: z.object({ name: text }).nullish(), entries: z.array(entrySchema) }),
})

export interface Har {
  readonly file: string
  /** Whether its exporter leaves a form's `params` percent-encoded, if that is known. */
  readonly encodesParams: boolean | undefined
  /** The HTTP entries, in the order in which they started. */
  readonly entries: readonly HarEntry[]
}

export async function readHar(file: string): Promise<Har> {
  const refusal = (
    problem: string,
    hint = 'Save the HAR again from the Network panel.',
    place: FilePlace = { file },
  ): InputError => new InputError('broken-har', problem, hint, place)
  if (/\.zip$/i.test(file)) throw refusal('it is a zip archive', 'Unzip it, and give the .har file inside.')
  const json = await readText(file, 'HAR file', 'captured')
  const data = parseJsonText(json, { file }, ({ problem, hint }, place) =>
    refusal(`the HAR file ${problem}`, hint, place),
  )
  const listed = (data as { log?: { entries?: unknown } | null } | null)?.log?.entries
  if (Array.isArray(listed) && listed.length > MAX_ENTRIES) {
    const hint = 'Clear the Network panel just before the save, and save the HAR after it.'
    throw refusal(`it holds more than the limit of ${MAX_ENTRIES} requests`, hint)
  }
  const result = harSchema.safeParse(data)
  if (!result.success) {
    const path = result.error.issues[0]?.path.join('.') || 'log'
    throw refusal(`it is not a HAR file: \`${path}\` is missing or of the wrong type`)
  }
  const entries = result.data.log.entries
    .filter(({ request }) => /^https?:/i.test(request.url) && request.method !== 'CONNECT')
    .sort((a, b) => Date.parse(a.startedDateTime) - Date.parse(b.startedDateTime))
  return { file, encodesParams: cell(ENCODES_PARAMS, result.data.log.creator?.name ?? ''), entries }
}
