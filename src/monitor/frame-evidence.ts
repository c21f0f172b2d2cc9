import type { Contract } from '../contract/contract.js'
import type { Excuse, Learned } from '../contract/learned.js'
import { allowedTables, isSkipped } from '../judge/left-out.js'
import type { FrameStatus, Move, OtherMove, SetAside } from '../model/judgment.js'
import type { Shape } from '../model/shape.js'
import type { ChangeKind, Method } from '../model/observation.js'
import type { CheckSummary } from './check-summary.js'

export interface RowMoveEvidence {
  readonly row: true
  readonly table: string
  readonly change: ChangeKind
  readonly columns: readonly string[]
  readonly target: boolean
  readonly attribution: 'unattributed'
  readonly actor_columns: readonly string[]
  readonly shapes: Readonly<Record<string, Shape>>
  readonly sent_columns: readonly string[]
  readonly rule?: string
  readonly uncompared?: true
  readonly surface?: true
}

export type MoveEvidence = RowMoveEvidence | OtherMove | { readonly truncated: true }

interface LearnedEvidence {
  readonly proposal_sha256: string
  readonly excuses: number
  readonly used: readonly (Pick<Excuse, 'table' | 'columns' | 'change' | 'relation' | 'rule'> & {
    readonly index: number
  })[]
}

interface DatabaseEvidence {
  readonly method: string
  readonly why_not_faster?: string
  readonly assumes: readonly string[]
  readonly allow_tables: readonly { readonly table: string; readonly mode: string }[]
}

export interface FrameEvidence {
  readonly status: FrameStatus
  readonly frame_sha256: string
  readonly attribution: 'none' | 'transaction'
  readonly set_aside?: SetAside
  readonly records_compared: number
  readonly collateral_count: number
  readonly concurrent_count: number
  readonly collateral_fields: readonly string[]
  readonly collateral_kinds: readonly string[]
  readonly unattributed_count: number
  readonly target_changed_by_other: boolean
  readonly related: CheckSummary['frame']['related']
  readonly database?: DatabaseEvidence
  readonly recheck?: { readonly after_s: number; readonly done: boolean }
  readonly learned?: LearnedEvidence
  readonly moves?: readonly MoveEvidence[]
}

/** `evidence.frame` of a receipt. */
export function frameEvidence(
  contract: Contract,
  { frame, method, recheckedAfterS }: Pick<CheckSummary, 'frame' | 'method' | 'recheckedAfterS'>,
): FrameEvidence {
  const { database, learned } = contract
  const fields = frame.moves.flatMap((move) =>
    move.row ? move.columns.map((column) => (move.table ? `${move.table}.${column}` : column)) : [],
  )
  const moves = [...frame.moves.map(moveEvidence), ...(frame.truncated ? [{ truncated: true } as const] : [])]
  return {
    status: frame.status,
    frame_sha256: contract.frameDigest,
    attribution: frame.setAside ? 'transaction' : 'none',
    ...(frame.setAside && { set_aside: frame.setAside }),
    records_compared: frame.recordsCompared,
    collateral_count: frame.collateralCount,
    concurrent_count: Object.values(frame.setAside ?? {}).reduce((sum, count) => sum + count, 0),
    collateral_fields: [...new Set(fields)].sort(),
    collateral_kinds: [...new Set(frame.moves.map(({ change }) => change))].sort(),
    unattributed_count: frame.collateralCount,
    target_changed_by_other: false,
    related: frame.related,
    ...(database && { database: databaseEvidence(contract, method) }),
    ...(database?.recheckAfterS !== undefined && {
      recheck: { after_s: database.recheckAfterS, done: recheckedAfterS !== undefined },
    }),
    ...(learned && { learned: learnedEvidence(learned, frame.excusesUsed) }),
    ...(frame.status === 'refuted' && { moves }),
  }
}

function moveEvidence(move: Move): MoveEvidence {
  if (!move.row) return move
  const { actorColumns, sentColumns, ...named } = move
  return { ...named, attribution: 'unattributed', actor_columns: actorColumns, sent_columns: sentColumns }
}

function databaseEvidence(contract: Contract, method: Method): DatabaseEvidence {
  return {
    method: method.name,
    why_not_faster: method.whyNotFaster,
    assumes: method.assumes,
    allow_tables: allowedTables(contract).map((table) => ({
      table,
      mode: isSkipped(contract, table) ? 'skip' : 'append_only',
    })),
  }
}

function learnedEvidence(
  { proposalSha256, excuses }: Learned,
  positions: readonly number[],
): LearnedEvidence {
  const used = excuses.flatMap(({ table, columns, change, relation, rule }, index) =>
    positions.includes(index) ? [{ index, table, columns, change, relation, rule }] : [],
  )
  return { proposal_sha256: proposalSha256, excuses: excuses.length, used }
}
