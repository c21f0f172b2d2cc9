// `npm run trial -- --undo`: takes each refuted write back with the SQL of `readback undo`, through the database's own client.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { readEvidence } from '../../dist/evidence/read-evidence.js'
import { readback } from './cli.js'
import { everyRow, repair, withSql } from './sql.js'
import { runScript } from './run-script.js'
import { bullets, tally } from './markdown.js'

function differingTables(a, b) {
  const counts = new Map()
  for (const row of a) counts.set(row, (counts.get(row) ?? 0) + 1)
  for (const row of b) counts.set(row, (counts.get(row) ?? 0) - 1)
  return [...new Set([...counts].flatMap(([row, count]) => (count === 0 ? [] : row.split(' ')[0])))].join(
    ', ',
  )
}

/** Edits a text in one of the write's rows, runs the SQL, and takes the edit back. Undefined if no row has a text. */
async function afterLaterEdit(url, { rows }, sql) {
  const isText = ([, value]) => typeof value === 'string' && /^[a-z]/i.test(value) && value.includes(' ')
  const row = rows.find(({ after, inexact }) => after?.id && !inexact && Object.entries(after).some(isText))
  if (!row) return undefined
  const [column] = Object.entries(row.after).find(isText)
  const repairs = await withSql(url, (edit) =>
    edit.update(row.table, row.after.id.num, { [column]: 'A later edit' }).then(() => edit.repairs),
  )
  const edited = await everyRow(url)
  runScript(url, sql)
  const moved = differingTables(edited, await everyRow(url))
  await repair(url, repairs)
  return moved
}

/** `before` is `everyRow` from before the write, which is the latest in the report in `out`. */
export async function tryUndo(url, folder, out, before) {
  const { id } = JSON.parse(readFileSync(join(folder, out, 'report.json'), 'utf8')).items.at(-1)
  // Each fault is planted in a transaction of its own, and the trial has no other writer.
  const { code, stdout, stderr } = await readback(folder, ['undo', id, '--with-unowned'], [0, 2])
  if (code === 2) return { refusal: /undone: (.*)/.exec(stderr)?.[1] ?? stderr }
  const movedAfterEdit = await afterLaterEdit(url, await readEvidence(join(folder, '.readback'), id), stdout)
  const spoiled = await everyRow(url)
  runScript(url, stdout)
  const now = await everyRow(url)
  return {
    isUndone: differingTables(spoiled, now) !== '',
    notBack: differingTables(before, now),
    movedAfterEdit,
  }
}

const undosOf = (results) =>
  results.flatMap(({ app, kind, runs }) =>
    runs.flatMap(({ faults }) =>
      faults.flatMap(({ fault, undo }) => (undo ? { name: `${app}/${kind}, "${fault}"`, ...undo } : [])),
    ),
  )

export function undoFaults(results) {
  return undosOf(results).flatMap(({ name, notBack, movedAfterEdit }) => [
    ...(notBack ? [`${name}: ${notBack} did not come back`] : []),
    ...(movedAfterEdit ? [`${name}: after a later edit it still changed ${movedAfterEdit}`] : []),
  ])
}

export function undoText(results) {
  const all = undosOf(results)
  const accepted = all.filter(({ refusal }) => !refusal)
  const edited = accepted.filter(({ movedAfterEdit }) => movedAfterEdit !== undefined)
  return [
    `\`undo\` accepted ${accepted.length} of the ${all.length}. For ${accepted.filter(({ notBack }) => !notBack).length} its SQL brought every table back exactly.\n` +
      `${edited.length} were first tried after an edit of one of their rows, and ${edited.filter(({ movedAfterEdit }) => !movedAfterEdit).length} then changed nothing.`,
    bullets([
      ...tally(all.flatMap(({ refusal }) => (refusal ? `Refused, since ${refusal}` : []))),
      ...undoFaults(results),
    ]),
  ]
    .filter(Boolean)
    .join('\n\n')
}
