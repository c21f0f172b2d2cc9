// Correct and spoiled writes to a real Gitea, judged under the contracts in examples/gitea/.
import { installApp, startApp } from '../app.js'
import { repair } from '../sql.js'
import { bullets, markdownTable } from '../markdown.js'
import { ways } from './ways.js'
import { writes } from './writes.js'

export const ENGINES = ['sqlite', 'postgres', 'mariadb']
export const KINDS = Object.keys(writes)
export const FAULTS = [
  'wrong value',
  'wrong parent',
  'duplicate',
  'undone',
  'another row edited',
  'another table',
  'unrelated removal',
  "another user's bookkeeping",
]
const CORRECT_WRITES = 10

const WAYS = Object.keys(ways)
const USERS = ['alice', 'alice', 'bob', 'bob', 'bob']

/**
 * A correct write follows each spoiled one. So a fault that was not taken back, and that would refute
 * later writes whatever is done to them, shows as a miss.
 */
function plan(kind) {
  const faults = Array.from({ length: CORRECT_WRITES }, (_, n) => FAULTS[n - 1]).flatMap((fault) =>
    fault ? [fault, undefined] : [undefined],
  )
  return faults.map((fault, n) => ({
    n,
    fault,
    user: USERS[n % USERS.length],
    // Each kind starts at another way, so that every fault meets every way.
    way: WAYS[(n + KINDS.indexOf(kind)) % WAYS.length],
  }))
}

/** A refutation counts only if it blames a table that the fault touched. */
function isRight({ verdict, evidence }, repairs) {
  if (repairs.length === 0) return verdict === 'CONFIRMED'
  const blamed = [
    ...evidence.readback.effects
      .filter((effect) => effect.verdict === 'REFUTED')
      .map((effect) => effect.place),
    ...(evidence.frame.moves ?? []).map((move) => move.table),
  ]
  return verdict === 'REFUTED' && repairs.some(([, table]) => blamed.includes(table))
}

/** Runs one kind on a Gitea of its own, and gives a result for each write. */
export async function runKind(engine, kind) {
  const app = await startApp('gitea', engine)
  const results = []
  try {
    await writes[kind].prepare?.(app)
    for (const { n, fault, user, way } of plan(kind)) {
      const { result, repairs } = await ways[way]({
        app,
        kind,
        n,
        user,
        fault,
        params: writes[kind].params(n, app),
      })
      if (fault && repairs.length === 0) throw new Error(`The fault "${fault}" moved no row`)
      await repair(app.dbUrl, repairs)
      const { verdict, reasons } = result
      results.push({ engine, kind, n, fault, user, way, verdict, reasons, right: isRight(result, repairs) })
    }
  } finally {
    await app.stop()
  }
  return results
}

function tableOf(engine, results) {
  const cell = (kind, fault) => {
    const own = results.filter((result) => result.kind === kind && result.fault === fault)
    if (fault) return own[0].right ? own[0].verdict : `MISS: ${own[0].verdict}`
    return `${own.filter((result) => result.right).length}/${CORRECT_WRITES} CONFIRMED`
  }
  const row = (fault) => [fault ?? 'correct writes', ...KINDS.map((kind) => cell(kind, fault))]
  return markdownTable([engine, ...KINDS], [undefined, ...FAULTS].map(row))
}

/** `npm run trial -- --examples`: every kind on each of the engines. */
export async function runExamples(options) {
  const { engines, verbose } = options
  await installApp('gitea')
  const [results, tables] = [[], []]
  for (const engine of engines) {
    console.error(`Starting ${KINDS.length} copies of Gitea on ${engine}; this takes a few minutes.`)
    const runs = KINDS.map((kind) => runKind(engine, kind))
    // Each copy must have been stopped before a failure ends the trial.
    await Promise.allSettled(runs)
    const own = (await Promise.all(runs)).flat()
    results.push(...own)
    tables.push(tableOf(engine, own))
  }
  const lines = results
    .filter(({ right }) => verbose || !right)
    .map(({ engine, kind, n, fault, user, way, verdict, reasons }) =>
      [`${engine} ${kind} ${n} (${fault ?? 'correct'}, ${user}, ${way}): ${verdict}`, ...reasons].join('; '),
    )
  const text = [...tables, bullets(lines)].filter(Boolean).join('\n\n')
  return {
    section: 'examples',
    data: { results },
    text,
    exitCode: results.every(({ right }) => right) ? 0 : 1,
  }
}
