import { open } from 'node:fs/promises'
import type { Route } from '../../contract/route.js'
import { maskedPath, withoutTokens } from '../../contract/route-mask.js'
import { PRIVATE } from '../../files/write-atomic.js'
import type { ShadowConclusion } from './conclusion.js'
import type { ShadowWrite } from './shadow-write.js'
import { kindOf } from './item.js'

const ANSWERS = { CONFIRMED: 'allow', REFUTED: 'deny', UNCERTAIN: 'defer' } as const

export function invokedEvent(requestId: string, write: ShadowWrite, routes: readonly Route[]): string {
  const { intent, first } = write
  return line(write.arrivedAt, 'authorizer_link.invoked', requestId, {
    link: 'readback',
    kind: kindOf(write),
    actor: intent?.actor ?? null,
    method: first.method,
    // A reviewer needs the ids in a routed path. Of any other, nobody has said what it holds.
    path: intent?.route ? withoutTokens(first.path) : maskedPath(routes, undefined, first.method, first.path),
    contractDigest: intent?.route?.contract.digest ?? null,
  })
}

export function resultEvent(
  requestId: string,
  write: ShadowWrite,
  { verdict, reasons, causes }: ShadowConclusion,
): string {
  return line(Date.now(), 'readback.result', requestId, {
    resultKind: 'judgment',
    verdict: ANSWERS[verdict],
    contractDigest: write.intent?.route?.contract.digest ?? null,
    judgeLatencyMs: Math.round(performance.now() - write.first.arrivedAt),
    reasons,
    reasonCodes: causes.map(({ code }) => code),
    about: causes[0]?.about,
  })
}

function line(
  time: number,
  event: string,
  requestId: string,
  keys: Readonly<Record<string, unknown>>,
): string {
  const timestamp = new Date(time).toISOString()
  return `${JSON.stringify({ timestamp, extension: 'readback', stream: 'review', event, requestId, schemaVersion: 1, ...keys })}\n`
}

/**
 * A line that a crash cut short is ended first, so that it does not take the next one with it.
 * After a failure, the same lines may be appended again.
 */
export async function appendEvents(file: string, lines: readonly string[]): Promise<void> {
  const handle = await open(file, 'a+', PRIVATE)
  try {
    const { size } = await handle.stat()
    const isTorn = size > 0 && (await handle.read(Buffer.alloc(1), 0, 1, size - 1)).buffer.toString() !== '\n'
    await handle.appendFile((isTorn ? '\n' : '') + lines.join('')).catch(async (error: unknown) => {
      await handle.truncate(size)
      throw error
    })
  } finally {
    await handle.close()
  }
}
