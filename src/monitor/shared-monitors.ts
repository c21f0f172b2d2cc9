import type { Contract } from '../contract/contract.js'
import type { Write } from '../judge/judge.js'
import { skippedTables } from '../judge/left-out.js'
import type { Database } from '../sources/source.js'
import { Feed } from './feed.js'
import { Monitor } from './monitor.js'
import type { PendingWrite } from './pending-write.js'
import { openFrameDatabase } from './requirements.js'

/** A check's place in this process's monitors. */
export interface Membership {
  readonly monitor: Monitor
  readonly database: Database | undefined
  readonly pending: PendingWrite
  /** Every monitor of its store has its baseline. */
  readonly ready: Promise<unknown>
  answered(): void
  readonly leave: () => Promise<void>
}

interface Shared {
  /** Names the system of record. */
  readonly store: string
  /** How it is read. Checks share a monitor if these are all the same. */
  readonly settings: readonly unknown[]
  readonly monitor: Monitor
  readonly database: Database | undefined
}

interface Member {
  readonly write: Write
  readonly home: Shared
  /** Every monitor of its store knows of it, since its rows show in them all. */
  readonly entries: Map<Shared, PendingWrite>
  isAnswered: boolean
}

const members = new Set<Member>()

/** Begins a write in the monitor that this process's other open checks use, or else in a new one. */
export async function joinMonitor(write: Write, lent: Database | undefined): Promise<Membership> {
  const frame = write.contract.database
  // Opening does not connect, so that a database that turns out to be needless costs nothing.
  const opened = lent ?? (frame && (await openFrameDatabase(frame)))
  const store = opened?.identity ?? addressesOf(write.contract)
  const skipTables = skippedTables(write.contract).sort()
  const settings = [lent, JSON.stringify([frame?.connection, frame?.method, frame?.schemas, skipTables])]
  const others = [...members].filter(({ home }) => home.store === store)
  const home = others.find((one) => one.home.settings.every((part, at) => part === settings[at]))?.home ?? {
    store,
    settings,
    database: opened,
    monitor: new Monitor(new Feed(opened && (() => opened.watch({ skipTables }))), { maxGroupS: 10 }),
  }
  const member: Member = { write, home, entries: new Map(), isAnswered: false }
  for (const other of others) enter(other, home)
  for (const shared of [home, ...others.map((one) => one.home)]) enter(member, shared)
  members.add(member)
  return {
    monitor: home.monitor,
    database: home.database,
    pending: member.entries.get(home)!,
    ready: Promise.all([...member.entries.values()].map(({ ready }) => ready)),
    answered() {
      member.isAnswered = true
      for (const entry of member.entries.values()) entry.answered()
    },
    async leave() {
      if (!members.delete(member)) return
      for (const entry of member.entries.values()) entry.close()
      if ([...members].some((one) => one.home === home)) return
      for (const { entries } of members) entries.delete(home)
      await home.monitor.close().finally(() => (lent ? undefined : home.database?.close()))
    },
  }
}

function enter(member: Member, shared: Shared): void {
  if (member.entries.has(shared)) return
  const entry = shared.monitor.begin()
  member.entries.set(shared, entry)
  entry.describe(member.write, shared === member.home)
  if (member.isAnswered) entry.answered()
}

function addressesOf({ surfaces }: Contract): string {
  const addresses = Object.values(surfaces).map((one) =>
    one.kind === 'sql' ? one.connection.url : one.baseUrl,
  )
  return [...new Set(addresses)].sort().join(' ')
}
