import { InputError, UnreadableError } from '../../model/errors.js'
import { parseExactJson } from '../../model/json.js'
import { cameFromCache } from './cache-signs.js'
import type { HttpReply } from './client.js'

const STATUS_MEANINGS: Readonly<Record<number, string>> = {
  202: 'the answer is not ready',
  204: 'it sent no list',
  206: 'the reply is partial',
  401: 'the credentials are missing, wrong or expired',
  403: 'these credentials may not read it',
}

/** The JSON of a reply that is successful, whole and fresh. Throws `UnreadableError`. */
export function jsonOfReply({ status, headers, text }: HttpReply): unknown {
  const meaning = STATUS_MEANINGS[status]
  if (meaning || status < 200 || status >= 300) {
    throw new UnreadableError(`the server answered HTTP ${status}${meaning ? `: ${meaning}` : ''}`)
  }
  if (cameFromCache(headers)) {
    throw new UnreadableError(
      'the reply came from a cache, despite Cache-Control: no-cache; read from the server behind it',
    )
  }
  try {
    return parseExactJson(text)
  } catch (error) {
    if (error instanceof InputError) throw new UnreadableError(`in the reply, ${error.message}`)
    // The parser's message quotes the text.
    const markup = text.trimStart().startsWith('<')
    throw new UnreadableError(
      markup ? 'the reply is HTML or XML, not JSON: perhaps a login page' : 'the reply is not valid JSON',
    )
  }
}
