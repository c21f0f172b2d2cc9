import { z } from 'zod'
import { shapeSchema } from '../../model/shape.js'
import { signatureSchema, sketchSchema } from './sketch.js'

export const EPISODE_VERSION = 'openadapt.learn-episode/v1'
export const IDLE_VERSION = 'readback.learn-idle/v1'

const names = z.array(z.string())

const rowMove = z.object({
  row: z.literal(true),
  table: z.string(),
  change: z.string(),
  columns: names.default([]),
  target: z.boolean().default(false),
  rule: z.string().optional(),
  actor_columns: names.default([]),
  shapes: z.record(z.string(), shapeSchema).default({}),
  /** Absent in OpenAdapt's episodes. */
  sent_columns: names.optional(),
  uncompared: z.boolean().optional(),
  surface: z.boolean().optional(),
})

const move = z.union([z.object({ truncated: z.literal(true) }), rowMove, z.object({ row: z.literal(false) })])

/** Of the `of` readings under a column's `agree`, the places of those that held, counted from 1. */
const readings = z.object({
  rule: z.string(),
  column: z.string(),
  of: z.number().int(),
  held: z.array(z.number().int()),
})

/** The keys of a line of `episodes.jsonl` that learning reads. Others pass unread. */
export const episodeSchema = z.object({
  schema_version: z.literal(EPISODE_VERSION),
  kind: z.string().min(1),
  mode: z.string().default('sql'),
  contract: z.string().nullish(),
  contract_digest: z.string().nullish(),
  outcome: z.string().nullish(),
  delta: z.string().nullish(),
  frame: z.string().nullish(),
  moves: z.array(move).nullish(),
  has_database: z.boolean().default(true),
  sent_fields: names.nullish(),
  param_names: names.nullish(),
  contract_fields: names.nullish(),
  verdict: z.string().optional(),
  overlapped: z.boolean().optional(),
  rules_sha256: z.string().optional(),
  actor_sha256: z.string().optional(),
  /** It was undecided, and `delta`, `frame` and `moves` are those of its own transactions. */
  own_moves: z.boolean().optional(),
  readings: z.array(readings).optional(),
  own_authors: z.array(signatureSchema).optional(),
  unowned: z.array(sketchSchema).optional(),
})

/** A line for a time in which no write was open. */
export const idleSchema = z.object({
  schema_version: z.literal(IDLE_VERSION),
  transactions: z.array(sketchSchema),
})

export type Episode = z.infer<typeof episodeSchema>
export type Readings = z.infer<typeof readings>
export type EpisodeMove = z.infer<typeof rowMove>

export function rowMoves({ moves }: Episode): EpisodeMove[] {
  return (moves ?? []).filter((one): one is EpisodeMove => 'row' in one && one.row)
}

/** Why the check teaches nothing, or undefined if its effects held and database rows alone refuted it. */
export function whyIgnored(episode: Episode): string | undefined {
  const { mode, verdict, outcome, delta, frame } = episode
  const moves = episode.moves ?? []
  if (episode.contract === null && verdict === 'UNCERTAIN') return 'no route fitted'
  if (mode !== 'sql' || !episode.has_database) return 'no database was checked'
  if (outcome === 'verified') return 'confirmed'
  if (episode.readings) return 'uncertain, as its readings parted'
  if (verdict === 'UNCERTAIN' && !episode.own_moves)
    return episode.overlapped ? 'uncertain, with other writes open' : 'uncertain'
  if (delta !== 'held') return 'the effects did not hold'
  if (frame !== 'refuted') return 'the frame was not refuted'
  if (outcome !== 'reconciliation_required') return 'another outcome'
  if (moves.length === 0) return 'no moves were listed'
  if (moves.some((one) => 'truncated' in one)) return 'the list of moves was cut off'
  const rows = rowMoves(episode)
  if (rows.length < moves.length || rows.some(({ surface }) => surface))
    return 'a finding was no database row'
  return undefined
}
