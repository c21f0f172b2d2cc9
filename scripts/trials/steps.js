// The steps that a person takes from recordings to an approved check.
// `trial` is `{ app, description, name, kind, dir, pool }`: a running app, and one kind of its writes.
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { readback, whileListening } from './cli.js'

export const CHECK = 'record_check.proposed.yaml'
export const SHADOW = 'shadow.proposed.yaml'
export const LEARNERS = { alice: 4, bob: 2 }
const OPT_IN = /(?<=uncomment this:\n)(?: {4}.*\n)+/

const waitS = ({ kind }) => `${kind.lateS ?? 0.1}`

/** Of nine, the last goes to the first one's record again, where a record can take a second write. */
export async function record(trial, count) {
  const { app, description, name, kind, dir, pool } = trial
  const folders = []
  for (let n = 1; n <= count; n++) {
    const user = n % 3 === 0 ? 'bob' : 'alice'
    const isSecondEdit = n === 9 && kind.change !== 'removed' && !kind.once
    const flags = ['--db', app.dbUrl, '--upstream', app.url, '--actor', `${description.users[user]}`]
    folders.push(`rec${n}`)
    await whileListening(
      dir,
      ['record', '--out', `rec${n}`, ...flags, '--settle-s', waitS(trial)],
      ({ url }) => app.write(name, isSecondEdit ? pool + 1 : n, { through: url, user }),
    )
  }
  return folders
}

export async function scaffold({ dir }, recordings) {
  const startedAt = performance.now()
  const args = ['scaffold-verifier', ...recordings, '--out', 'scaffold', '--json']
  const { stdout, stderr, code } = await readback(dir, args, [0, 1])
  const seconds = Math.round((performance.now() - startedAt) / 100) / 10
  if (!stdout) throw new Error(`scaffold-verifier exited ${code} with no proof: ${stderr.slice(0, 200)}`)
  const { status, misses, unchecked } = JSON.parse(stdout)
  const text = readFileSync(join(dir, 'scaffold', CHECK), 'utf8')
  const [offer] = OPT_IN.exec(text) ?? []
  const optIn = offer?.match(/(?<=^ +# ).*/gm) ?? []
  const questions = Object.keys(parse(text).open_questions ?? {})
  return { status, seconds, misses, unchecked, optIn, questions }
}

/** Copies the scaffold's files to a folder, and approves the check. Of a draft, it accepts the questions and takes the opt-in. */
export function confirm({ dir }, questions = []) {
  const folder = join(dir, 'approved')
  cpSync(join(dir, 'scaffold'), folder, { recursive: true })
  const text = readFileSync(join(folder, CHECK), 'utf8').replace(/^ +needs_operator_confirmation:.*\n/gm, '')
  const uncomment = (lines) => lines.replace(/^( +)# /gm, '$1')
  writeFileSync(
    join(folder, CHECK),
    text
      .replace(OPT_IN, uncomment)
      .replace(/^accepted: \[\]$/m, () => `accepted: ${JSON.stringify(questions)}`),
  )
  return folder
}

export function proxyFlags(trial, user) {
  return ['--config', SHADOW, '--actor', `${trial.description.users[user]}`, '--quiet-s', waitS(trial)]
}

/** Makes correct writes, each alone in its window. `numbers` counts up, so that each has a new record. */
export async function writeAlone({ app, name }, proxy, user, count, numbers) {
  const checks = []
  while (checks.length < count) {
    const n = numbers.next().value
    await app.write(name, n, { through: proxy.url, user })
    checks.push({ n, user, ...(await proxy.nextVerdict()) })
  }
  return checks
}

/** Returns the tables of the excuses that were approved, and the columns whose readings were settled. */
export async function learn(trial, folder, numbers, isAnswered = false) {
  for (const [user, count] of Object.entries(LEARNERS)) {
    await whileListening(folder, ['learn', 'collect', ...proxyFlags(trial, user)], (proxy) =>
      writeAlone(trial, proxy, user, count, numbers),
    )
  }
  const flags = ['--episodes', 'learn/episodes.jsonl', '--config', SHADOW, ...trial.description.learnFlags]
  const { stdout } = await readback(folder, ['learn', 'propose', ...flags, '--json'])
  const kinds = Object.values(JSON.parse(stdout).kinds)
  const excuses = kinds.flatMap((kind) => kind.excuses)
  const readings = kinds.flatMap((kind) => kind.readings ?? [])
  // To name a column that may take any value is an answer, which only a draft gets.
  const free = excuses.flatMap(({ table, free_columns = [] }) =>
    free_columns.flatMap((column) => ['--any-value', `${table}.${column}`]),
  )
  if (excuses.length + readings.length === 0 || (free.length > 0 && !isAnswered)) return []
  await readback(folder, ['learn', 'approve', 'learn/proposal.yaml', '--by', 'trial', ...free])
  return [...excuses.map(({ table }) => table), ...readings.map(({ rule, column }) => `${rule}.${column}`)]
}

export function* countFrom(first) {
  for (let n = first; ; n++) yield n
}
