import type { Failure } from '../views.js'

export class Refusal extends Error {
  readonly failure: Failure
  /** The command has ended, or another run has its port. */
  readonly isGone: boolean

  constructor(failure: Failure, isGone = false) {
    super(failure.problem)
    this.failure = failure
    this.isGone = isGone
  }
}

const GONE = {
  problem: 'readback has stopped, so this page is no longer live',
  hint: 'Start the command again, and open the new link that it prints.',
}

export function get<T>(path: string, query: Readonly<Record<string, string | undefined>> = {}): Promise<T> {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, value]]))
  return call(`${path}?${new URLSearchParams(given).toString()}`)
}

export function post<T>(path: string, data: object): Promise<T> {
  return call(path, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(data),
  })
}

async function call<T>(path: string, init?: RequestInit): Promise<T> {
  // This script's own address holds the token.
  const response = await fetch(new URL(`api/${path}`, import.meta.url), init).catch(() => undefined)
  const data: unknown = await response?.json().catch(() => undefined)
  if (data === undefined) throw new Refusal(GONE, true)
  if (!response?.ok) throw new Refusal(data as Failure)
  return data as T
}

/** One part of a view may fail while the rest is still of use. */
export function orFailure<T>(loading: Promise<T>): Promise<T | Refusal> {
  return loading.catch((error: unknown) => {
    if (error instanceof Refusal && !error.isGone) return error
    throw error
  })
}
