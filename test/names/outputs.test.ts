import { appendFileSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect, onTestFinished, test } from 'vitest'
import { parse } from 'yaml'
import { matchers } from '../../src/gateways/vitest.js'
import { junitXml } from '../../src/render/junit.js'
import { markdownText } from '../../src/render/markdown.js'
import { printable } from '../../src/render/terminal.js'
import { poster, textsUnder } from '../learn/cycle.js'
import { record, scaffold, send } from '../scaffold/scaffolding.js'
import { sharedBrowser } from '../support/browser.js'
import { binary, project, readback } from '../support/cli.js'
import { available } from '../support/needs.js'
import { ACTOR, approve, CONTROLS, NAMES, obeyed, oddApp, TABLE, titled, VALUE } from './odd-app.js'

expect.extend(matchers)

const browser = sharedBrowser()
const STAMPED = `the write's own row of ${NAMES.users} also changed in ${NAMES.seen}`
const STRAY = `a row was added to ${TABLE}`

async function checkedApp() {
  const app = await oddApp('sqlite')
  const dirs = []
  for (const number of [1, 2]) {
    const saving = (proxy) => send(`${proxy}/save`, 'POST', titled(number))
    dirs.push(await record(app.url, saving, { db: app.db.url, actor: ACTOR }))
  }
  const { dir, file } = await scaffold(dirs)
  approve(file)
  return { ...app, dirs, dir, file }
}

/** Each failure's message and text, as Chromium's XML parser reads them. */
async function failuresIn(xml) {
  const page = await browser.newPage()
  return page.evaluate((text) => {
    const parsed = new DOMParser().parseFromString(text, 'application/xml')
    const error = parsed.querySelector('parsererror')
    if (error) throw new Error(error.textContent)
    return [...parsed.querySelectorAll('failure')].map((one) => [
      one.getAttribute('message'),
      one.textContent,
    ])
  }, xml)
}

test.runIf(available('chromium'))('what the commands print and write holds odd names as text', async () => {
  const { db, url, dirs, dir: cwd, file } = await checkedApp()
  const read = (name) => readFileSync(join(cwd, name), 'utf8')
  const run = async (code, words, ...more) => {
    const result = await readback([...words.split(' '), ...more], { cwd })
    expect([result.code, obeyed(result.stdout + result.stderr)], result.stderr).toEqual([code, []])
    return result
  }
  const post = (bodies, more) => poster({ path: '/save', bodies, ...more })

  const diff = await run(0, 'diff --json --db', db.url, ...post([titled(3)], { url }))
  expect(diff.json().changes.find(({ table }) => table === TABLE).after.constructor).toBe(VALUE)

  const scaffolded = await run(0, 'scaffold-verifier --json --out again', ...dirs)
  expect(scaffolded.json().reads.map(({ surface }) => surface)).toContain(NAMES.child)
  const proposed = read('again/record_check.proposed.yaml')
  expect(obeyed(proposed)).toEqual([])
  expect(parse(proposed).frame.related.map(({ table }) => table)).toEqual([
    NAMES.child,
    '<img src=x> $${HOME} `u`',
  ])

  const stopped = titled(4, { stray: true, seen: true })
  const flags = [`--verify=${file}`, `--actor=${ACTOR}`, `--param=title=${stopped.title}`]
  const refuted = await run(
    1,
    'verify-run --out receipt --junit run.xml',
    ...flags,
    ...post([stopped], { url }),
  )
  expect(refuted.stdout).toContain(printable(STAMPED))
  expect(JSON.parse(read('receipt/effect-receipt.json')).evidence.frame.collateral_fields).toContain(
    `${NAMES.users}.${NAMES.seen}`,
  )
  const [[, reasons]] = await failuresIn(read('run.xml'))
  expect(reasons.split('\n').sort()).toEqual([STRAY, printable(STAMPED)])

  const bodies = [titled(5, { stray: true }), titled(6, { seen: true }), titled(7, { seen: true })]
  const paced = post(bodies, { paced: 'learn/episodes.jsonl' })
  await run(0, 'learn collect --config shadow.proposed.yaml --quiet-s 0.01 --hold-ms 60000', ...paced)
  const { page, requests } = await browser.open(join(cwd, 'learn/report.html'))
  const shown = await page.locator('body').textContent()
  for (const reason of [STRAY, STAMPED]) expect(shown).toContain(printable(reason))
  expect([await page.locator('img, script').count(), requests.length, obeyed(shown)]).toEqual([0, 1, []])

  await run(
    0,
    'learn propose --episodes learn/episodes.jsonl --config shadow.proposed.yaml --k 2 --n 3 --users',
    NAMES.users,
  )
  const { 'learn/proposal.yaml': yaml, 'learn/proposal.md': markdown } = textsUnder(cwd, 'learn')
  expect(obeyed(yaml + markdown)).toEqual([])
  expect(Object.values(parse(yaml).kinds)).toMatchObject([
    { excuses: [{ table: NAMES.users, columns: [NAMES.seen] }], stays_a_stop: [{ table: TABLE }] },
  ])
  expect(markdown).toContain('`` <img src=x> ${HOME} `u` `` may change in ``seen|`\\u001b[2J')

  appendFileSync(file, 'inputs: {unique: []}\ncampaign: {trials: 1}\n')
  await run(1, 'qualify --out trials --junit trials.xml', ...flags, ...post([stopped], { url }))
  expect(read('trials/QUALIFICATION.md')).toContain(markdownText(STAMPED))
  expect(read('trials/QUALIFICATION.md')).toContain('| --- |\n| 1 | REFUTED |')
  expect(await failuresIn(read('trials.xml'))).toHaveLength(1)
  expect(await db.query('SELECT id FROM b')).toEqual([{ id: 1 }])
})

test("the matchers' messages and the MCP replies hold odd names as text", async () => {
  const { db, q, save, file } = await checkedApp()
  const failure = (assertion) => assertion.catch(({ message }) => message)
  const stamping = (number) => expect(() => save(titled(number, { seen: true })))
  const messages = [
    await failure(stamping(3).toWrite(file, titled(3), { actor: ACTOR })),
    await failure(stamping(4).toWriteNothing(db.url, { settleS: 0 })),
  ]

  const client = new Client({ name: 'test', version: '1' })
  const args = [binary, 'mcp', '--verify', file, '--actor', ACTOR]
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }))
  onTestFinished(() => client.close())
  const call = (name, given) => client.callTool({ name, arguments: given })
  const opened = await call('open_check', { contract: 'record_check.proposed', params: titled(5) })
  await save(titled(5, { seen: true }))
  const { structuredContent, content } = await call('get_verdict', {
    check_id: opened.structuredContent.check_id,
  })
  expect(structuredContent).toMatchObject({ verdict: 'REFUTED', reasons: [STAMPED] })
  expect(JSON.parse(content[0].text)).toEqual(structuredContent)
  messages.push(content[0].text)

  // A refusal names the table that the database lacks.
  await db.exec(`DROP TABLE ${q.child}`)
  messages.push(await failure(stamping(6).toWrite(file, titled(6), { actor: ACTOR })))
  for (const message of messages) {
    expect(obeyed(message)).toEqual([])
    expect(message).toContain(printable(CONTROLS))
  }
})

test('a refusal under --json names its file as text', async () => {
  const run = await readback(['analyze-shadow', '--json', `gone${CONTROLS}`], { cwd: project() })
  expect([run.code, obeyed(run.stdout + run.stderr)]).toEqual([2, []])
  expect(run.json().error.message).toContain(CONTROLS)
})

test('doctor names an unreadable database as text', async () => {
  const { code, stdout } = await readback(['doctor', '--db', `sqlite:gone${CONTROLS}.db`], { cwd: project() })
  expect([code, obeyed(stdout)]).toEqual([3, []])
  expect(stdout).toContain(printable(CONTROLS))
})

test.runIf(available('chromium'))(
  'JUnit XML is well-formed whatever a name holds, and a reason is one line',
  async () => {
    const reason = `${VALUE} &amp; \0\ud800\uffff`
    const xml = junitXml(reason, [
      { name: reason, cases: [{ name: reason, status: 'failure', reasons: [reason, 'next'] }] },
    ])
    const shown = `${printable(VALUE)} &amp; \\u0000\ufffd\ufffd`
    expect(await failuresIn(xml)).toEqual([[shown, `${shown}\nnext`]])
  },
)

test.each([
  ['__proto__ of order_lines', '\\_\\_proto\\_\\_ of order_lines'],
  ['<b>|`x`|[a](b)', '\\<b\\>\\|\\`x\\`\\|\\[a\\](b)'],
  ['&lt; ~~x~~ $y$ @z', '\\&lt; \\~\\~x\\~\\~ \\$y\\$ \\@z'],
  ['http://a www.b.c', 'http\\://a www\\.b.c'],
  ['# a', '\\# a'],
  ['- a', '\\- a'],
  ['12. a', '12\\. a'],
  ['    a', '&#32;   a'],
  ['a\n# b', 'a\\\\n# b'],
])('%j is no Markdown', (name, written) => {
  expect(markdownText(name)).toBe(written)
})
