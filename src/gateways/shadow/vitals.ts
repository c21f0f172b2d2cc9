import type { Watched } from './open-monitors.js'

/** How a running gateway is doing. */
export interface Vitals {
  /** The writes that await their verdict. */
  readonly pending: number
  readonly databases: readonly {
    /** With no password in it. */
    readonly identity: string
    /** Its latest poll got a snapshot. */
    readonly isUp: boolean
    /** For how long the write that is most overdue has been waiting for a poll. */
    readonly lagS: number
  }[]
  /** In a fleet: whether the latest call to Kafka was answered. */
  readonly isKafkaUp?: boolean
}

export function vitalsOf(watched: readonly Watched[], pending: number): Vitals {
  const databases = watched.flatMap(({ monitor, database }) => {
    const now = monitor.clock.now()
    // One that is due at once says 0, and cannot be overdue from before its answer.
    const dueAt = monitor.openWrites.reduce(
      (at, one) => Math.min(at, Math.max(one.dueAt, one.answeredAt)),
      now,
    )
    return database ? { identity: database.identity, isUp: monitor.isSound, lagS: (now - dueAt) / 1000 } : []
  })
  return { pending, databases }
}
