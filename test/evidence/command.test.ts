import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { shopProject } from '../shadow/shop.js'
import { readback } from '../support/cli.js'

const SEND = `fetch(process.env.READBACK_PROXY_URL + '/shops/north/orders', { method: 'POST', body: '{"ref": "Ada-17"}' })`

async function refutedRun(...flags) {
  const { app, db, dir } = await shopProject()
  app.handle = async (save) => {
    await save()
    await db.exec(`UPDATE orders SET ref = 'Ada\u001b[2J'`)
  }
  const args = ['shadow', '--config', 'shadow.yaml', ...flags, '--', process.execPath, '-e', SEND]
  return { dir, ...(await readback(args, { cwd: dir })) }
}

test("a stop's message and its report say what to do next, and explain shows the values that they leave out", async () => {
  const { dir, stdout } = await refutedRun()
  const [command, id] = /readback explain (\S+)/.exec(stdout)
  const html = readFileSync(join(dir, 'shadow-report/report.html'), 'utf8')
  for (const text of [stdout, html, readFileSync(join(dir, 'shadow-report/report.json'), 'utf8')]) {
    expect(text).toContain('Do not send it again.')
    expect(text).toContain(command)
    expect(text).not.toContain('Ada')
  }
  const explained = await readback(['explain', id], { cwd: dir })
  expect(explained.code).toBe(0)
  expect(explained.stdout).toContain('Rule order, order.yaml:4')
  expect(explained.stdout).toMatch(
    /ref +expected "Ada-17" \(the sent ref, line 8\)\n +stored +"Ada\\u001b\[2J"\n/,
  )
  expect((await readback(['explain', id, '--json'], { cwd: dir })).json()).toMatchObject({
    id,
    verdict: 'REFUTED',
  })
  expect(await readback(['explain', 'other'], { cwd: dir })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(id),
  })
})

test('--no-evidence keeps none, and offers no explain', async () => {
  const { dir, stdout } = await refutedRun('--no-evidence')
  expect(stdout).toContain('Next: Do not send it again.')
  expect(stdout).not.toContain('readback explain')
  expect(existsSync(join(dir, '.readback'))).toBe(false)
})
