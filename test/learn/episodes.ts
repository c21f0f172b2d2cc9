import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { freeOf } from '../../src/infer/learn/amend-contract.js'
import { approveProposal } from '../../src/infer/learn/approve.js'
import { readProposal } from '../../src/infer/learn/read-proposal.js'
import { proposeExcuses } from '../../src/infer/learn/propose.js'
import { asRefusal } from '../contract/support.js'
import { project } from '../support/cli.js'

export const CONTRACT = `# A new order.
verifier: {kind: database, url: "sqlite:app.db"}
effects:
  - {kind: record_written, table: orders, count_new_only: true, match: {ref: {param: ref}}} # once
`

export function move(table, columns, more = {}) {
  return {
    row: true,
    table,
    change: 'changed',
    columns,
    target: false,
    actor_columns: [],
    shapes: {},
    sent_columns: [],
    ...more,
  }
}

export const own = (columns, more) => move('users', columns, { actor_columns: ['id'], ...more })
export const SEEN = own(['seen'], { shapes: { seen: 'clock' } })

let serial = 0

/** A check whose effects held, and that these moves refuted. */
export function episode(moves, more = {}) {
  const kind = more.kind ?? 'order'
  return {
    schema_version: 'openadapt.learn-episode/v1',
    episode: ++serial,
    kind,
    mode: 'sql',
    contract: `${kind}.yaml`,
    outcome: 'reconciliation_required',
    delta: 'held',
    frame: 'refuted',
    moves,
    has_database: true,
    ...more,
  }
}

export const times = (count, moves, more) => Array.from({ length: count }, () => episode(moves, more))
export const lines = (episodes) => episodes.map((one) => `${JSON.stringify(one)}\n`).join('')

/** Proposes from the episodes, in `dir` or in a new project that holds `files`. */
export async function proposed(episodes, { files, dir, ...options } = {}) {
  const home = dir ?? project({ 'order.yaml': CONTRACT, ...files })
  writeFileSync(join(home, 'episodes.jsonl'), lines(episodes))
  const { proposal, file, markdownFile } = await proposeExcuses({
    episodes: [join(home, 'episodes.jsonl')],
    users: 'users',
    out: join(home, 'learn/proposal.yaml'),
    ...options,
  })
  const read = (name) => readFileSync(join(home, name), 'utf8')
  return {
    dir: home,
    file,
    proposal,
    kind: proposal.kinds.order,
    markdown: readFileSync(markdownFile, 'utf8'),
    read,
  }
}

/** Approves as a person who names every column that has no shape. */
export async function approveAll(file, options) {
  const { kinds = {} } = await readProposal(file).catch(() => ({}))
  const anyValue = Object.values(kinds).flatMap(({ excuses }) => excuses.flatMap(freeOf))
  return approveProposal(file, { anyValue, ...options })
}

export function refused(promise) {
  return promise.then(() => {
    throw new Error('nothing was refused')
  }, asRefusal)
}
