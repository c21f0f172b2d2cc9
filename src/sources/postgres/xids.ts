export const VISIBILITY = 'SELECT pg_catalog.pg_current_snapshot()'

/** The end of the WAL, and whether it is on disk. */
export const WAL_POSITION = `SELECT CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_insert_lsn() END,
  CASE WHEN NOT pg_is_in_recovery() THEN pg_current_wal_insert_lsn() <= pg_current_wal_flush_lsn() END`

/** Which transactions a snapshot sees, from the text of `pg_current_snapshot()`. */
export class Visibility {
  readonly text: string
  /** The low 32 bits of the oldest transaction that it may not see. */
  readonly xmin: number
  readonly #xmax: number
  readonly running: ReadonlySet<number>

  constructor(text: string) {
    const [xmin = '', xmax = '', running = ''] = text.split(':')
    this.text = text
    this.xmin = low(xmin)
    this.#xmax = low(xmax)
    this.running = new Set(running === '' ? [] : running.split(',').map(low))
  }

  /** Whether it sees a committed top-level transaction. Ids have 32 bits, and wrap around. */
  sees(xid: number): boolean {
    return ((xid - this.#xmax) | 0) < 0 && !this.running.has(xid)
  }

  /** At least as many as the top-level transactions, of any database, that ended between it and a later snapshot. */
  countUntil(later: Visibility): number {
    return ((later.#xmax - this.#xmax) | 0) + this.running.size - later.running.size
  }
}

function low(xid: string): number {
  return Number(BigInt.asUintN(32, BigInt(xid)))
}

/** A position in the WAL, from its text `16/B374D848`. */
export function parseLsn(text: string): bigint {
  const [high = '', low = ''] = text.split('/')
  return (BigInt(`0x${high}`) << 32n) | BigInt(`0x${low}`)
}

export function formatLsn(lsn: bigint): string {
  return `${(lsn >> 32n).toString(16)}/${BigInt.asUintN(32, lsn).toString(16)}`.toUpperCase()
}
