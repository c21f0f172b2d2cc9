import { UnreadableError } from '../../model/errors.js'
import type { Cause } from '../../model/gap.js'
import { cell } from '../../model/value.js'

export const CONNECTION_LOST: Cause = { code: 'outage', reason: 'the connection to the server was lost' }
export const REPLACED: Cause = {
  code: 'table-replaced',
  reason: 'it was truncated, rewritten or replaced after the snapshot was taken',
}

/** By a driver's error code. A bare sentence has the code `unreadable`. */
export type Causes = Readonly<Record<string, Cause | string>>

export const noRight = (reason: string): Cause => ({ code: 'no-right', reason })
export const outage = (reason: string): Cause => ({ code: 'outage', reason })

/** The server is away or silent, which says nothing of what it would allow. */
export function isOutage({ why }: UnreadableError): boolean {
  return why.code === 'outage' || why.code === 'no-answer'
}

const NETWORK: Causes = {
  ECONNREFUSED: outage('the server refused the connection'),
  ECONNRESET: CONNECTION_LOST,
  EPIPE: CONNECTION_LOST,
  ETIMEDOUT: { code: 'no-answer', reason: 'the server did not answer' },
  ENOTFOUND: outage("the server's name was not found"),
  EAI_AGAIN: outage("the server's name could not be looked up"),
  ERR_INVALID_URL: outage('the URL is malformed'),
  ERR_TLS_CERT_ALTNAME_INVALID: outage("the server's certificate is another host's"),
  DEPTH_ZERO_SELF_SIGNED_CERT: outage("the server's certificate is not trusted"),
  SELF_SIGNED_CERT_IN_CHAIN: outage("the server's certificate is not trusted"),
  UNABLE_TO_VERIFY_LEAF_SIGNATURE: outage("the server's certificate is not trusted"),
}

export function codeOf(error: unknown): string | undefined {
  const code = error instanceof Error && 'code' in error ? error.code : undefined
  return typeof code === 'string' ? code : undefined
}

/** Explains a driver's error from its code alone, since its message can quote a stored value. `codeOf` still gives the code. */
export function unreadable(error: unknown, causes: Causes): UnreadableError {
  if (error instanceof UnreadableError) return error
  const code = codeOf(error)
  if (code === undefined) return new UnreadableError(CONNECTION_LOST)
  const { why } = new UnreadableError(cell(causes, code) ?? cell(NETWORK, code) ?? 'the read failed')
  return Object.assign(new UnreadableError({ ...why, reason: `${why.reason} (${code})` }), { code })
}
