import { readdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { expect, onTestFinished, test } from 'vitest'
import { toWrite } from '../../src/gateways/matchers/to-write.js'
import { loadKind } from '../../src/kinds/load-kinds.js'
import { addExample } from '../../src/project/add-example.js'
import { answerQuestion } from '../../src/project/questions.js'
import { reviewKind } from '../../src/project/review.js'
import { withKey } from '../../src/project/yaml-keys.js'
import { binary, readback } from '../support/cli.js'
import { AUTHOR_RULE, approvedShop, clientOf, verdicts } from './shop.js'

const CHECK = 'checks/create-note.yaml'
const note = (send, body = 'Order more paper') => send('bob', 'POST /notes', { body })

test('an approval holds for the content that was approved, and for no other', async () => {
  const shop = await approvedShop()
  const [check, settings] = [shop.read(CHECK), shop.read('readback.yaml')]
  const save = (path, text) => writeFileSync(join(shop.cwd, path), text)
  const load = () => loadKind(shop.project, 'create-note')

  save(CHECK, `\uFEFF# Reviewed on Monday.\n${check}`.replaceAll('\n', '\r\n'))
  await load()

  save('readback.yaml', `${settings}bookkeeping: {allow_tables: [orders]}\n`)
  await expect(load()).rejects.toMatchObject({ code: 'check-not-approved' })
  expect(await shop.states()).toEqual({ 'create-note': 'ready' })
  expect((await shop.approve()).shared).toEqual(['Rows of orders may be added with any write.', AUTHOR_RULE])
  await load()
  save('readback.yaml', settings)

  save(CHECK, check.replace('POST /notes', 'POST /.*'))
  await expect(load()).rejects.toThrow('changed since it was approved')
  await expect(shop.shadow(note)).rejects.toMatchObject({ code: 'no-contracts' })

  // An edit is proved before it is approved, and this one stops correct writes.
  save(CHECK, check.replace('{is: actor}', '"71"'))
  expect((await shop.approve()).left).toEqual([
    { name: 'create-note', why: expect.stringContaining('open question') },
  ])

  // A colleague's clone has the check and no examples.
  rmSync(join(shop.cwd, '.readback'), { recursive: true })
  save(CHECK, check.replace('{is: actor}', '{is: any}'))
  expect((await shop.approve()).left[0].why).toContain('no example to prove it on')
  save(CHECK, check)
  expect(verdicts(await shop.shadow(note))).toEqual(['CONFIRMED'])
})

test("a colleague's write stops none, and a false stop gives a wider check that waits for approval", async () => {
  const shop = await approvedShop()
  const colleague = shop.shadow(async (send) => {
    shop.after = () => setTimeout(() => shop.run("INSERT INTO notes VALUES (NULL, 'Past the proxy', 71)"))
    await note(send)
    shop.after = (id) => shop.run("UPDATE notes SET body = 'Something else' WHERE id = ?", id)
    await note(send, 'Stored wrongly')
  })
  expect(verdicts(await colleague)).toEqual(['CONFIRMED', 'REFUTED'])
  rmSync(join(shop.cwd, 'report'), { recursive: true })
  const before = shop.read(CHECK)
  const seen = (await reviewKind(shop.project, 'create-note')).check.digest
  shop.after = (id) => shop.run('INSERT INTO search VALUES (NULL, ?)', id)
  const [stop] = await shop.shadow(note)
  expect(stop.final).toBe('REFUTED')

  const recordings = join(shop.cwd, 'report/recordings')
  await addExample(shop.project, join(recordings, readdirSync(recordings)[0]), 'create-note')
  // Nothing in the requests says when that row comes, so a person must allow it.
  const [question] = (await reviewKind(shop.project, 'create-note')).check.questions
  await answerQuestion(shop.project, 'create-note', question.id, 'accept')
  const review = await reviewKind(shop.project, 'create-note')
  expect(review).toMatchObject({ state: 'approved', proposal: 'ready', examples: 4 })
  expect(review.difference.added.join('\n')).toContain('of search')
  expect(shop.read(CHECK)).toBe(before)
  expect((await shop.approve(['create-note'], { digest: seen })).left[0].why).toContain(
    'changed since you reviewed',
  )

  await shop.approve(['create-note'], { digest: review.check.digest })
  expect(verdicts(await shop.shadow(note))).toEqual(['CONFIRMED'])
})

test('a new column makes a check stale at once, and one more example mends it', async () => {
  const shop = await approvedShop()
  const items = await shop.shadow(async (send) => {
    shop.db.exec('ALTER TABLE orders ADD COLUMN priority INTEGER')
    await note(send)
    shop.db.exec("ALTER TABLE notes ADD COLUMN colour TEXT NOT NULL DEFAULT 'white'")
    await note(send, 'After the migration')
  })
  expect(verdicts(items)).toEqual(['CONFIRMED', 'UNCERTAIN'])
  expect(JSON.stringify(items[1])).toContain('notes.colour is new')

  const status = await readback(['status', '--json'], { cwd: join(shop.cwd, 'checks') })
  expect([status.code, status.json().kinds]).toMatchObject([1, [{ name: 'create-note', state: 'stale' }]])
  expect((await shop.approve()).left[0].why).toContain('stale')

  await shop.teach((send) => note(send, 'Taught again'))
  expect(await shop.states()).toEqual({ 'create-note': 'stale' })
  await shop.approve()
  expect(await shop.states()).toEqual({ 'create-note': 'approved' })
  expect((await reviewKind(shop.project, 'create-note')).check.provedOn).toBe(4)
  expect(verdicts(await shop.shadow(note))).toEqual(['CONFIRMED'])
})

test('teaching again replaces a check that is not approved, unless a person added a comment', async () => {
  const shop = await approvedShop()
  const save = (text) => writeFileSync(join(shop.cwd, CHECK), text)
  save(withKey(shop.read(CHECK), 'approval', undefined))
  await shop.teach((send) => note(send, 'Taught again'))
  expect(shop.read(CHECK)).toContain('examples: 4')

  const commented = `# Ask about the author.\n${shop.read(CHECK)}`
  save(commented)
  await shop.teach((send) => note(send, 'And once more'))
  expect(shop.read(CHECK)).toBe(commented)
})

test('MCP describes the kinds, and a matcher takes one', async () => {
  const shop = await approvedShop()
  const client = new Client({ name: 'test', version: '1' })
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [binary, 'mcp'],
      cwd: shop.cwd,
      stderr: 'ignore',
    }),
  )
  onTestFinished(() => client.close())
  expect((await client.callTool({ name: 'list_contracts' })).structuredContent.contracts).toMatchObject([
    {
      name: 'create-note',
      description: 'Adds a row to notes, with its body.',
      params: [{ name: 'body', type: 'string', required: true }],
      needs_actor: true,
    },
  ])

  const from = process.cwd()
  process.chdir(shop.cwd)
  onTestFinished(() => process.chdir(from))
  const write = () => note(clientOf(shop.url))
  const match = (kind) =>
    toWrite.call({ isNot: false }, write, kind, { body: 'Order more paper' }, { actor: 72 })
  expect((await match('create-note')).pass).toBe(true)
  expect((await match('create-notes')).message()).toContain('no kind "create-notes"')
})
