import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { keepEarlier, writeKeeping } from '../../src/files/keep-earlier.js'
import { keepOutOfGit } from '../../src/files/keep-out-of-git.js'
import { project, readback } from '../support/cli.js'
import { database } from '../support/databases.js'
import { server } from '../replay/support.js'

const textOf = (...path) => readFileSync(join(...path), 'utf8')
const staged = (cwd) => {
  execFileSync('git', ['init', '-q'], { cwd })
  return String(execFileSync('git', ['ls-files', '--others', '--exclude-standard'], { cwd }))
    .split('\n')
    .filter((name) => name !== '' && !name.endsWith('.gitignore'))
}

async function app() {
  const db = await database('sqlite', 'CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT)')
  const { url } = await server((response) => response.end('{}'))
  const cwd = project({
    'verify.yaml': `verifier: {kind: database, url: "${db.url}"}
effects: [{kind: record_written, table: notes, count_new_only: true, timeout_s: 0.05, match: {body: a}}]`,
    'shadow.yaml': `upstream: ${url}\nroutes: [{name: save, write: 'POST /notes/[^/]+/[^/]+', contract: verify.yaml}]`,
  })
  return { cwd, url, db: db.url, run: (...args) => readback(args, { cwd }) }
}

const post = (path) => [
  '--',
  process.execPath,
  '-e',
  `fetch(process.env.READBACK_PROXY_URL + '${path}', {method: 'POST'})`,
]

test('files that go together get one number, above every older copy', async () => {
  const dir = project({ a: '1', b: '2', 'b.earlier-7': 'old' })
  await keepEarlier(dir, ['a', 'b', 'c'])
  expect(readdirSync(dir)).toEqual(['a.earlier-8', 'b.earlier-7', 'b.earlier-8'])
})

test('a file is kept only if it is to hold something else', async () => {
  const dir = project({ a: 'edited' })
  for (const text of ['x', 'x', 'y']) await writeKeeping(join(dir, 'a'), text)
  expect(readdirSync(dir).map((name) => textOf(dir, name))).toEqual(['y', 'edited', 'x'])
})

test("a person's .gitignore is added to, once", async () => {
  const dir = project({ '.gitignore': 'mine', mine: '', 'a [1]': '', 'a [1].earlier-1': '', b: '' })
  await keepOutOfGit(dir, ['a [1]'])
  const once = textOf(dir, '.gitignore')
  await keepOutOfGit(dir, ['a [1]'])
  expect([staged(dir), textOf(dir, '.gitignore')]).toEqual([['b'], once])
})

test("a second verify-run keeps the first one's receipt, salt and JUnit file", async () => {
  const { cwd, run } = await app()
  const verify = async () =>
    (
      await run(
        'verify-run',
        '--verify',
        'verify.yaml',
        '--out',
        'o',
        '--junit',
        'o/j.xml',
        '--json',
        '--',
        'true',
      )
    ).json()
  const [first, second] = [await verify(), await verify()]
  expect(textOf(cwd, 'o/effect-receipt.json.earlier-1')).toContain(first.receipt.receipt_id)
  expect(textOf(cwd, 'o/effect-receipt.json')).toContain(second.receipt.receipt_id)
  expect(readdirSync(join(cwd, 'o'))).toEqual(
    expect.arrayContaining(['effect-receipt.salt.earlier-1', 'j.xml.earlier-1']),
  )
  expect(staged(cwd).join()).not.toContain('salt')
  expect([first.reason_codes, first.evidence.reason_codes]).toEqual([['record-missing'], ['record-missing']])
})

test("a second shadow keeps the first one's reports, and neither holds a token from a path", async () => {
  const { cwd, run } = await app()
  const shadow = (path) => run('shadow', '--config', 'shadow.yaml', '--out', 'o', ...post(path))
  const outputs = [await shadow('/notes/7/Zk9x2Qm7Lw4Rt8Vb1Nc5'), await shadow('/reset/Zk9x2')]
  for (const name of ['checks.jsonl', 'report.json', 'report.html'])
    expect(textOf(cwd, 'o', `${name}.earlier-1`)).toContain('REFUTED')
  expect(JSON.parse(textOf(cwd, 'o/report.json')).items).toMatchObject([{ final: 'UNCERTAIN' }])
  expect(textOf(cwd, 'o/events.jsonl')).toContain('"/notes/7/*"')
  const files = readdirSync(join(cwd, 'o'), { recursive: true, withFileTypes: true }).filter((one) =>
    one.isFile(),
  )
  expect(JSON.stringify([outputs, files.map((one) => textOf(one.parentPath, one.name))])).not.toContain(
    'Zk9x2',
  )
})

test('git takes no recording, bundle or baseline, but a check beside them', async () => {
  const { cwd, url, db, run } = await app()
  await run('record', '--out', 'rec', '--upstream', url, '--db', db, '--settle-s', '0.1', ...post('/notes'))
  await run('compile', 'rec', '--out', 'bundle')
  await run('verify-run', '--verify', 'verify.yaml', '--capture-baseline', 'before')
  writeFileSync(join(cwd, 'rec/record_check.proposed.yaml'), '')
  expect(readdirSync(cwd)).toEqual(expect.arrayContaining(['before', 'bundle']))
  expect(staged(cwd)).toEqual(['rec/record_check.proposed.yaml', 'shadow.yaml', 'verify.yaml'])
})

test.each([
  [['--timeout-s', '0.2', '--', 'sleep', '30'], true],
  [['--', 'sh', '-c', 'kill -9 $$'], true],
  [['--', 'sh', '-c', 'exit 137'], true],
  [['--', 'sh', '-c', 'exit 124'], true],
  [['--', 'sh', '-c', 'exit 28'], true],
  [['--', 'sh', '-c', 'exit 52'], true],
  [['--', 'false'], false],
])('after %j, delivery_uncertain is %s', async (words, uncertain) => {
  const { run } = await app()
  const { receipt } = (await run('verify-run', '--verify', 'verify.yaml', '--json', ...words)).json()
  expect(receipt.delivery_uncertain).toBe(uncertain)
  expect(receipt.outcome).toBe(uncertain ? 'reconciliation_required' : 'halted_before_effect')
})
