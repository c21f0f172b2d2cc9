import { describe, expect, test } from 'vitest'
import { readback } from '../../support/cli.js'
import { database, ownServer } from '../../support/databases.js'
import { available } from '../../support/needs.js'

const doctor = (url) => readback(['doctor', '--db', url, '--json'])
const diff = (url) => readback(['diff', '--db', url, '--method', 'log', '--json', '--', 'true'])

describe.runIf(available('postgres'))('doctor on PostgreSQL', () => {
  test.runIf(available('postgres-server'))(
    'the statements that it prints close the gaps and open the next method',
    async () => {
      // A member of pg_read_all_data is a change of rights in every database of its server.
      const { url } = await ownServer('postgres')
      const app = await database(
        'postgres',
        'CREATE TABLE t (id int); CREATE TABLE u (id serial PRIMARY KEY)',
        url,
      )
      await app.exec(`REVOKE SELECT ON t FROM ${app.reader}; ALTER TABLE u ENABLE ROW LEVEL SECURITY`)
      const first = await doctor(app.readerUrl)
      const { auto, methods, gaps, grants } = first.json()
      expect([first.code, auto, gaps.length]).toEqual([3, 'xmin', 2])
      expect(methods.map(({ name, available }) => `${name} ${available}`)).toEqual([
        'logical false',
        'xmin true',
        'scan true',
      ])
      expect(first.stderr).toContain(`ALTER ROLE ${app.reader} REPLICATION;`)
      expect(first.stdout + first.stderr).not.toContain(new URL(app.readerUrl).password)
      expect(await diff(app.readerUrl)).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('lacks REPLICATION'),
      })

      await app.exec([...grants, ...methods[0].missing.flatMap(({ fix }) => fix)].join('\n'))
      const second = await doctor(app.readerUrl)
      expect([second.code, second.json().methods[0].available, second.json().grants]).toEqual([0, true, []])
      expect((await diff(app.readerUrl)).json()).toMatchObject({ method: 'logical', gaps: [] })
    },
  )

  test('a database that cannot be read is named, with exit code 3', async () => {
    const result = await doctor(`${(await database('postgres')).readerUrl}x`)
    expect([result.code, result.json().gaps[0].reason]).toEqual([3, expect.stringMatching(/does not exist/)])
  })

  test.runIf(available('postgres-server'))(
    "it names each of the server's settings that rules the log out",
    async () => {
      const settings = [
        'wal_level=replica',
        'max_replication_slots=0',
        'synchronous_standby_names=*',
        'synchronous_commit=local',
      ]
      const { url } = await ownServer(
        'postgres',
        settings.flatMap((setting) => ['-c', setting]),
      )
      expect((await doctor(url)).json().methods[0].missing.map(({ fix }) => fix[0])).toEqual([
        'ALTER SYSTEM SET wal_level = logical;',
        expect.stringContaining('synchronous_standby_names'),
        'ALTER SYSTEM SET max_replication_slots = 4;',
      ])
    },
  )
})
