import { InputError } from '../model/errors.js'
import type { Params } from '../model/value.js'
import type { Bundle } from './bundle.js'
import type { Env } from './credentials.js'

export interface ReplayerOptions {
  readonly params: Params
  readonly baseUrl?: string | undefined
  readonly timeoutS?: number | undefined
  readonly env: Env
  readonly signal?: AbortSignal | undefined
}

export const DEFAULT_TIMEOUT_S = 10

/** Stops a replay. Its message holds no record value. */
export class Halt extends Error {}

/** The save was sent and got no answer, so that it may still land. */
export class Unanswered extends Halt {
  override readonly name = 'TimeoutError'
}

/** One way to do a save again. Making one refuses bad input; after that, it can only `Halt`. */
export interface Replayer {
  /**
   * Does what comes before the save, such as signing in. The check's window opens after it, or else by `openWindow`
   * before a write that comes early. That says whether the write may be sent.
   */
  approach(openWindow?: () => Promise<boolean>): Promise<void>
  save(): Promise<void>
  /** Whether the app may have received a write of the save. */
  readonly sent: boolean
  close(): Promise<void>
}

export function notReplayable(
  problem: string,
  hint: string,
  { file }: Pick<Bundle, 'file'> = {},
): InputError {
  return new InputError('bundle-not-replayable', problem, hint, file === undefined ? undefined : { file })
}

/** The recorded URL at the origin of `baseUrl`. */
export function rebased(url: string, baseUrl: string | undefined): string {
  if (baseUrl === undefined) return url
  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) {
    throw new InputError(
      'bad-url',
      "the app's address is not an http or https URL",
      'Write it as http://HOST:PORT.',
    )
  }
  return new URL(baseUrl).origin + url.replace(/^https?:\/\/[^/?#]*/i, '')
}
