import type Sqlite from 'better-sqlite3'
import type { Verdict } from '../model/judgment.js'
import type { ReasonCode } from '../model/reason.js'
import { causeText } from '../render/cause-title.js'
import { openEvidenceFile } from './evidence-file.js'
import type { WriteEvidence } from './write-evidence.js'

const MAX_BYTES = 256 * 1024 * 1024
/** Room is made in small steps, so that no write waits long for it. */
const DROP_AT_ONCE = 100

/** The writes that share a kind, a verdict and a main cause. The kind of an unrouted write is `""`. */
export interface CauseTally {
  readonly id: number
  readonly kind: string
  readonly verdict: Verdict
  readonly code: ReasonCode | ''
  /** The latest one's main reason, time and id. */
  readonly reason: string
  readonly latest: string
  readonly latestId: string
  readonly count: number
}

export interface ListedWrite {
  readonly seq: number
  readonly id: string
  readonly at: string
  readonly kind: string
  readonly verdict: Verdict
  readonly request: string
  readonly reason: string
  /** A person has said that this stopped write was right. */
  readonly isRight: boolean
}

export interface WriteFilter {
  readonly cause?: number | undefined
  readonly stopsOnly?: boolean | undefined
  /** A `seq`: only older writes are listed. */
  readonly before?: number | undefined
  readonly limit: number
}

/** The evidence of live verdicts, in one private SQLite file of bounded size. Several processes may have it open. */
export class EvidenceStore {
  readonly #db: Sqlite.Database
  readonly #maxBytes: number
  readonly #statements = new Map<string, Sqlite.Statement>()
  #stopBytes: number | undefined

  private constructor(db: Sqlite.Database, maxBytes: number) {
    this.#db = db
    this.#maxBytes = maxBytes
  }

  /** Throws `InputError` if the folder cannot hold it. */
  static async open(folder: string, maxBytes = MAX_BYTES): Promise<EvidenceStore> {
    return new EvidenceStore(await openEvidenceFile(folder), maxBytes)
  }

  get file(): string {
    return this.#db.name
  }

  /** Keeps all of them or none, and drops the oldest evidence if the file is full. */
  add(all: readonly WriteEvidence[]): void {
    this.#db
      .transaction(() => {
        for (const evidence of all) this.#insert(evidence)
        while (this.#usedBytes > this.#maxBytes && this.#dropOldest());
      })
      .immediate()
  }

  get(id: string): WriteEvidence | undefined {
    const json = this.#sql('SELECT evidence FROM writes WHERE id = ?').pluck().get(id)
    return typeof json === 'string' ? (JSON.parse(json) as WriteEvidence) : undefined
  }

  /** The evidence of the writes that were judged after this one, oldest first. Read it to its end in one go. */
  *since(id: string): Generator<WriteEvidence> {
    const later = this.#sql(
      'SELECT evidence FROM writes WHERE seq > (SELECT seq FROM writes WHERE id = ?) ORDER BY seq',
    )
    for (const json of later.pluck().iterate(id)) yield JSON.parse(json as string) as WriteEvidence
  }

  /** The latest first. */
  list({ cause, stopsOnly, before = Number.MAX_SAFE_INTEGER, limit }: WriteFilter): ListedWrite[] {
    const filter = cause === undefined ? (stopsOnly ? 'AND is_stop = 1' : '') : 'AND cause = @cause'
    const rows = this.#sql(
      `SELECT seq, w.id, at, kind, verdict, request, w.reason, is_right AS isRight
       FROM writes w CROSS JOIN causes c ON c.id = cause WHERE seq < @before ${filter} ORDER BY seq DESC LIMIT @limit`,
    ).all({ cause, before, limit }) as ListedWrite[]
    return rows.map((row) => ({ ...row, isRight: Boolean(row.isRight) }))
  }

  /** The writes that are younger than all that was dropped. Among older ones, being kept at all hints at the verdict. */
  unsiftedIds(): string[] {
    return this.#sql('SELECT id FROM writes WHERE seq > (SELECT latest_seq FROM dropped)')
      .pluck()
      .all() as string[]
  }

  /** How many writes are kept of each kind and verdict. */
  counts(): Pick<CauseTally, 'kind' | 'verdict' | 'count'>[] {
    return this.#sql(
      'SELECT kind, verdict, sum(count) AS count FROM causes GROUP BY kind, verdict',
    ).all() as CauseTally[]
  }

  /** The causes of stops, the most frequent first. */
  causes(limit: number): CauseTally[] {
    return this.#sql(
      `SELECT id, kind, verdict, code, reason, latest, count,
         (SELECT w.id FROM writes w WHERE cause = c.id ORDER BY seq DESC LIMIT 1) AS latestId
       FROM (SELECT * FROM causes WHERE verdict <> 'CONFIRMED' ORDER BY count DESC, id LIMIT ?) c`,
    ).all(limit) as CauseTally[]
  }

  markRight(id: string): void {
    this.#sql('UPDATE writes SET is_right = 1 WHERE id = ?').run(id)
  }

  isMarkedRight(id: string): boolean {
    return this.#sql('SELECT is_right FROM writes WHERE id = ?').pluck().get(id) === 1
  }

  close(): void {
    this.#db.close()
  }

  #insert(evidence: WriteEvidence): void {
    const { id, at, kind = '', verdict, causes, requests } = evidence
    const { code = '', about = '' } = causes[0] ?? {}
    const reason = causes[0] ? causeText(causes[0]) : ''
    const cause = this.#sql(
      `INSERT INTO causes (kind, verdict, code, about, reason, count, latest) VALUES (?, ?, ?, ?, ?, 1, ?)
       ON CONFLICT DO UPDATE SET count = count + 1, reason = excluded.reason, latest = excluded.latest RETURNING id`,
    )
      .pluck()
      .get(kind, verdict, code, about, reason, at)
    const json = JSON.stringify(evidence)
    const [bytes, isStop] = [Buffer.byteLength(json), verdict !== 'CONFIRMED']
    const request = requests[0] ? `${requests[0].method} ${requests[0].path.slice(0, 200)}` : ''
    this.#sql(
      'INSERT INTO writes (id, cause, is_stop, at, request, reason, bytes, evidence) VALUES (?, ?, ?, ?, ?, ?, ?, ?)',
    ).run(id, cause, Number(isStop), at, request, reason, bytes, json)
    if (isStop && this.#stopBytes !== undefined) this.#stopBytes += bytes
  }

  get #usedBytes(): number {
    return this.#sql(
      'SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size',
    )
      .pluck()
      .get() as number
  }

  /** Confirmed writes go first, unless stops take half of the room. False if only the latest write is left. */
  #dropOldest(): boolean {
    this.#stopBytes ??= this.#sql('SELECT total(bytes) FROM writes WHERE is_stop = 1').pluck().get() as number
    const oldest = this.#sql(
      'SELECT seq, bytes FROM writes WHERE is_stop = ? AND seq < (SELECT max(seq) FROM writes) ORDER BY seq LIMIT ?',
    )
    for (const isStop of this.#stopBytes > this.#maxBytes / 2 ? [1, 0] : [0, 1]) {
      let freed = 0
      for (const { seq, bytes } of oldest.all(isStop, DROP_AT_ONCE) as { seq: number; bytes: number }[]) {
        if (freed > this.#maxBytes / 1000) break
        this.#sql('DELETE FROM writes WHERE seq = ?').run(seq)
        freed += bytes
      }
      this.#stopBytes -= isStop * freed
      if (freed > 0) return true
    }
    return false
  }

  #sql(text: string): Sqlite.Statement {
    const statement = this.#statements.get(text) ?? this.#db.prepare(text)
    this.#statements.set(text, statement)
    return statement
  }
}
