// Some apps keep their sessions outside the database. Teaching then notes whose each session is that it saw.
import { join } from 'node:path'
import { z } from 'zod'
import type { ActorRule } from '../contract/route-actor.js'
import { parseStored } from '../files/stored-json.js'
import { groupBy } from '../model/collections.js'
import type { Project } from './project.js'

export const SESSIONS_SCHEMA = 'readback.sessions/v1'

/** A cookie or a header that signs a request in, by the digest of its value. */
export const credentialSchema = z.object({
  from: z.enum(['header', 'cookie']),
  name: z.string(),
  sha256: z.string(),
})
export type Credential = z.infer<typeof credentialSchema>

const fileSchema = z.object({
  schema: z.literal(SESSIONS_SCHEMA),
  sessions: z.array(credentialSchema.extend({ actor: z.string() })),
})
export type Session = z.infer<typeof fileSchema>['sessions'][number]

export function sessionsFile({ privateDir }: Project): string {
  return join(privateDir, 'sessions.json')
}

export async function knownSessions(project: Project): Promise<readonly Session[]> {
  const stored = await project.read(sessionsFile(project), (text, file) =>
    parseStored(text, file, fileSchema),
  )
  return stored?.sessions ?? []
}

export function sessionRules(sessions: readonly Session[]): ActorRule[] {
  return [...groupBy(sessions, ({ from, name }) => `${from} ${name}`).values()].map((group) => ({
    from: group[0]!.from,
    name: group[0]!.name,
    map: Object.fromEntries(group.map(({ sha256, actor }) => [`sha256:${sha256}`, actor])),
    mentions: [],
  }))
}
