import { symlinkSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { openDatabase, queryDatabase } from '../../../src/sources/open-database.js'
import { project } from '../../support/cli.js'
import { database, engines } from '../../support/databases.js'
import { num } from './watching.js'

afterEach(() => vi.unstubAllEnvs())
const servers = engines.filter((engine) => engine !== 'sqlite')

test.each(servers)(
  '%s: the password comes from the environment, and stays out of the identity',
  async (engine) => {
    const url = new URL((await database(engine)).readerUrl)
    const { password } = url
    expect((await openDatabase({ url: url.href })).identity).toBe(`${engine}://${url.host}${url.pathname}`)
    url.password = ''
    const ask = (connection) => queryDatabase({ url: url.href, ...connection }, 'SELECT 1 AS one', {}, 20_000)
    await expect(ask({ passwordEnv: 'APP_PASSWORD' })).rejects.toMatchObject({ code: 'password-env' })
    vi.stubEnv('APP_PASSWORD', password)
    expect(await ask({ passwordEnv: 'APP_PASSWORD' })).toEqual([{ one: num(1) }])
    vi.stubEnv(engine === 'mysql' ? 'MYSQL_PWD' : 'PGPASSWORD', password)
    expect(await ask({})).toEqual([{ one: num(1) }])
  },
)

test.each(servers)('%s: a server that hangs up is unreadable, not empty', async (engine) => {
  const server = createServer((socket) => socket.destroy())
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const source = await openDatabase({ url: `${engine}://u:hunter2@127.0.0.1:${server.address().port}/d` })
  const error = await source.watch().catch((error) => error)
  server.close()
  expect(error.name).toBe('UnreadableError')
  expect(error.message).not.toContain('hunter2')
})

test('two paths to one file are one database', async () => {
  const dir = project({ 'a.db': '', 'b.db': '' })
  symlinkSync(join(dir, 'a.db'), join(dir, 'link.db'))
  const identity = async (name) => (await openDatabase({ url: `sqlite:${join(dir, name)}` })).identity
  expect(await identity('link.db')).toBe(await identity('a.db'))
  expect(await identity('b.db')).not.toBe(await identity('a.db'))
})

test('an unknown engine is refused', async () => {
  await expect(openDatabase({ url: 'oracle:x' })).rejects.toMatchObject({ code: 'database-url' })
})

test.each(servers)('%s: the method log is refused to an account with SELECT alone', async (engine) => {
  const source = await openDatabase({ url: (await database(engine)).readerUrl }, { method: 'log' })
  await expect(source.watch()).rejects.toMatchObject({
    code: 'method-unavailable',
    hint: expect.stringContaining('readback doctor'),
  })
  await source.close()
})
