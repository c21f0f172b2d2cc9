import { InputError } from '../model/errors.js'
import type { Param } from '../model/value.js'
import { lastPart, textsOf } from './request-fields.js'

export type Env = Readonly<Record<string, string | undefined>>

const MARK = /<secret(?::\w+:sent)?>|<session:([\w.-]+)>/g
const HEADER_PREFIX = 'READBACK_REPLAY_HEADER_'
const SCHEMES = ['bearer', 'basic', 'token', 'digest', 'negotiate', 'ntlm', 'dpop', 'oauth', 'jwt']

const upper = (name: string): string => name.toUpperCase().replace(/[^A-Z\d]/g, '_')

export function holdsSecret(value: Param): boolean {
  return textsOf(value).some((text) => text.search(MARK) >= 0)
}

export function secretOf(param: string, env: Env): string {
  const variable = `OPENADAPT_FLOW_SECRET_${upper(param)}`
  return (
    env[variable] ||
    refuse(`the replay needs the secret "${param}", which a recording never keeps`, `Set ${variable}.`)
  )
}

/** A field's text with its redacted credentials filled in. One that was a cookie's value is that cookie's. */
export function withSecrets(text: string, field: string, env: Env): string {
  return text.replace(MARK, (_, cookie: string | undefined) => {
    const pairs = (env[`${HEADER_PREFIX}COOKIE`] ?? '').split(';').map((pair) => pair.trim())
    const own = cookie && pairs.find((pair) => pair.startsWith(`${cookie}=`))?.slice(cookie.length + 1)
    return own || secretOf(lastPart(field), env)
  })
}

/** The headers that the environment gives. The one that the recorded request signed in with must be among them. */
export function credentialHeaders(auth: string | undefined, env: Env): Record<string, string> {
  const needed = auth && (SCHEMES.includes(auth) ? 'authorization' : auth)
  if (needed && !env[HEADER_PREFIX + upper(needed)]) {
    refuse(
      `the recorded save signed in with its ${needed} header, which a recording never keeps`,
      `Set ${HEADER_PREFIX}${upper(needed)} to the header's whole value.`,
    )
  }
  const given = Object.entries(env).flatMap(([variable, value]): [string, string][] => {
    if (!variable.startsWith(HEADER_PREFIX) || !value) return []
    if (/[^\t -~]/.test(value))
      refuse(`${variable} holds a character that a header cannot`, 'Look for a line break in it.')
    const name = variable.slice(HEADER_PREFIX.length)
    return [[needed && name === upper(needed) ? needed : name.toLowerCase().replaceAll('_', '-'), value]]
  })
  return Object.fromEntries(given)
}

function refuse(problem: string, hint: string): never {
  throw new InputError('secret-not-set', problem, hint)
}
