import { afterEach, describe, expect, test, vi } from 'vitest'
import { normaliseDatabaseUrl } from '../../../src/contract/database-url.js'
import { identityOf, queryDatabase } from '../../../src/sources/open-database.js'
import { thrownBy } from '../../contract/support.js'
import { database, engines } from '../../support/databases.js'

afterEach(() => vi.restoreAllMocks().unstubAllEnvs())

const locate = (text) => identityOf({ url: normaliseDatabaseUrl(text) })

test.each([
  ['postgres://u:s3cr3t@h/?service=app', /service is not supported/],
  ['postgres://u:s3cr3t@h/d?hostaddr=127.0.0.1', /hostaddr/],
  ['postgres://u:s3cr3t@h/d?gssencmode=require', /gssencmode/],
  ['postgres://u:s3cr3t@h/d?require_auth=scram-sha-256', /require_auth/],
  ['postgres://u:s3cr3t@h/d?ssl_min_protocol_version=TLSv1.3', /ssl_min_protocol_version/],
  ['postgres://u:s3cr3t@h/d?sslmod=require', /sslmod /],
  ['postgres://u:s3cr3t@h/d?sslaccept=s3cr3t', /sslaccept/],
  ['postgres://u:s3cr3t@h/d?sslmode=require&ssl_mode=disable', /sslmode is given twice/],
  ['postgres://u:s3cr3t@h/d?passfile=/s3cr3t', /passfile/],
  ['postgres://u:s3cr3t@a:1,b:2/d', /several hosts/],
  ['postgres://u:s3cr3t@a,b/d?target_session_attrs=read-write', /several hosts/],
  ['postgres:///d?host=a,b&password=s3cr3t', /several hosts/],
  ['mysql://u:s3cr3t@h/d?read_default_file=my.cnf', /read_default_file/],
  ['mysql://u:s3cr3t@h/d?socketFactory=x', /socketFactory/],
  ['mysql://u:s3cr3t@h/d?port=x', /port/],
  ['host=h port=1 user=u dbname=d', /list of settings/],
  ['dbname=d', /list of settings/],
  ['Server=h;Database=d;Password=s3cr3t', /list of settings/],
])('%s is refused, without its password', (url, problem) => {
  const { code, text } = thrownBy(() => locate(url))
  expect([code, text]).toEqual(['database-url', expect.stringMatching(problem)])
  expect(text).not.toContain('s3cr3t')
})

test('PGSERVICE is refused where it would choose the database', () => {
  vi.stubEnv('PGSERVICE', 'app')
  expect(thrownBy(() => locate('postgres://h')).text).toMatch(/PGSERVICE/)
  expect(locate('postgres://h/d')).toBe('postgres://h:5432/d')
})

test.each([
  ['postgres://h/a?dbname=b', 'postgres://h:5432/b'],
  ['postgres:///d?host=/run/pg&port=1', 'postgres:///run/pg:1/d'],
  ['mysql://h/d?socket=/run/m.sock', 'mysql:///run/m.sock:3306/d'],
  ['mysql://h/d?unix_socket=/run/m.sock', 'mysql:///run/m.sock:3306/d'],
])('%s is the database %s', (url, identity) => expect(locate(url)).toBe(identity))

const ORDINARY = {
  postgres:
    'schema=public&connection_limit=5&socket_timeout=9&pgbouncer=true&gssencmode=disable&channel_binding=prefer' +
    '&target_session_attrs=read-write&sslaccept=accept_invalid_certs&serverVersion=15&options=-c%20work_mem%3D8MB',
  mysql:
    'charset=utf8mb4&parseTime=true&loc=Local&serverVersion=mariadb-10.11&socketTimeout=9&supportBigNumbers=true' +
    '&auth_plugin=mysql_native_password&allowNativePasswords=true&nestTables=true',
}

describe.each(engines.filter((engine) => engine !== 'sqlite'))('%s', (engine) => {
  const SQL = `SELECT ${engine === 'mysql' ? 'database' : 'current_database'}() AS name`
  const nameAt = async (url) => (await queryDatabase({ url }, SQL, {}, 20_000))[0].name

  test("an ORM's own parameters do no harm, and cause no warning", async () => {
    const [app, warn] = [await database(engine), vi.spyOn(console, 'error')]
    expect(await nameAt(`${app.url}?${ORDINARY[engine]}`)).toBe(app.name)
    expect(warn).not.toHaveBeenCalled()
  })

  test('the query overrides the address', async () => {
    const app = await database(engine)
    const { hostname: host, port, username: user, password, search } = new URL(app.readerUrl)
    const query = new URLSearchParams({ host, port, user, password, dbname: app.name })
    expect(await nameAt(`${engine}://nobody@localhost:${port}/app?${query}&${search.slice(1)}`)).toBe(
      app.name,
    )
  })

  test.each(['ab%cd9', '100%'])('the password %s needs no escape', async (password) => {
    const app = await database(engine)
    await app.exec(
      `ALTER USER ${app.reader} ${engine === 'mysql' ? 'IDENTIFIED BY' : 'PASSWORD'} '${password}'`,
    )
    expect(await nameAt(app.readerUrl.replace('throwaway', password))).toBe(app.name)
  })
})
