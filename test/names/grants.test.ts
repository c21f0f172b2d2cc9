import { randomBytes } from 'node:crypto'
import { expect, onTestFinished, test } from 'vitest'
import { doctorReport, doctorText } from '../../src/sources/doctor-text.js'
import { diagnoseDatabase } from '../../src/sources/open-database.js'
import { database, engines, ownServer } from '../support/databases.js'
import { available } from '../support/needs.js'
import { TABLE } from './odd-app.js'

test.each(engines.filter((engine) => engine !== 'sqlite' && available(`${engine}-server`)))(
  '%s: the grants that doctor prints for an oddly named account run as they stand',
  async (engine) => {
    // A member of pg_read_all_data is a change of rights in every database of its server.
    const db = await database(engine, '', (await ownServer(engine)).url)
    const name = `${TABLE}\`'@\\x%_${randomBytes(2).toString('hex')}`
    const quoted = db.quote(name)
    const url = Object.assign(new URL(db.url), {
      username: encodeURIComponent(name),
      password: 'throwaway',
      search: new URL(db.readerUrl).search,
    })
    await db.exec('CREATE TABLE b (id int PRIMARY KEY); INSERT INTO b VALUES (1)')
    if (engine === 'postgres') {
      await db.exec(`CREATE ROLE ${quoted} LOGIN PASSWORD 'throwaway'`)
      onTestFinished(() => db.exec(`DROP ROLE ${quoted}`))
    } else {
      url.pathname = encodeURIComponent(name)
      await db.exec(`CREATE USER ${quoted} IDENTIFIED BY 'throwaway'; CREATE DATABASE ${quoted};
        CREATE TABLE ${quoted}.shown (id int); GRANT SELECT ON ${quoted}.shown TO ${quoted}`)
      onTestFinished(() => db.exec(`DROP USER ${quoted}; DROP DATABASE ${quoted}`))
    }
    const doctor = async () => doctorReport(await diagnoseDatabase({ url: url.href }))

    const before = await doctor()
    expect(before.gaps).not.toEqual([])
    for (const statement of doctorText(before).match(/^ +(GRANT|ALTER ROLE) .*/gm)) await db.exec(statement)

    const after = await doctor()
    expect([after.gaps, after.methods.filter(({ available }) => !available)]).toEqual([[], []])
    expect(await db.query('SELECT id FROM b')).toEqual([{ id: 1 }])
  },
)
