/** Why something could not be seen. The names are stable, for programs. */
export type GapCode =
  /** A read failed, for a cause that has no code of its own. */
  | 'unreadable'
  /** The server refused or lost the connection. */
  | 'outage'
  | 'no-answer'
  | 'no-right'
  | 'row-security'
  | 'missing-schema'
  /** A standby or a replica, which may not have every commit yet. */
  | 'stale-replica'
  /** The table's storage lies outside the database's snapshots. */
  | 'no-snapshot'
  | 'snapshot-lost'
  /** The table was truncated, dropped or rebuilt, which takes its earlier rows from a snapshot. */
  | 'table-replaced'
  | 'file-replaced'
  /** A definition that the account cannot see may have changed. */
  | 'hidden-definition'
  | 'not-in-baseline'
  | 'server-restarted'
  /** Debezium's feed did not catch up with the snapshot in time. */
  | 'feed-behind'
  /** Debezium's feed lacks some of what moved, or tells it otherwise than the snapshots do. */
  | 'feed-incomplete'
  /** A transaction that began in the window has written, and has not ended. */
  | 'open-transaction'
  | 'too-many-rows'
  | 'overlapping-writes'

/** `reason` holds no record value and no password. */
export interface Cause {
  readonly code: GapCode
  readonly reason: string
}

/** Something that a source could not see. */
export interface Gap extends Cause {
  /** A table or a surface; `*` for the whole store. */
  readonly table: string
}
