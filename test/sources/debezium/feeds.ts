import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { connectorSettings, startKafka } from '../../../scripts/kafka/kafka.js'
import { database } from '../../support/databases.js'
import { isOracle } from '../../support/mysql-flavors.js'
import { freePort, startServer } from '../../support/servers.js'

/** Kafka, and database servers of its own: a connector reads every statement on a server, other tests' too. */
export async function startFeeds() {
  const dir = mkdtempSync(join(tmpdir(), 'readback-kafka-'))
  const ports = await Promise.all([1, 2, 3].map(freePort))
  const started = await Promise.allSettled([
    startKafka(dir, ports),
    startServer('postgres'),
    startServer('mysql', isOracle ? ['--gtid-mode=ON', '--enforce-gtid-consistency=ON'] : []),
  ])
  const stop = async () => {
    await Promise.all(started.map(({ value }) => value?.stop()))
    rmSync(dir, { recursive: true, force: true })
  }
  const failed = started.find(({ status }) => status === 'rejected')
  if (failed) await stop().then(() => Promise.reject(failed.reason))
  const [kafka, postgres, mysql] = started.map(({ value }) => value)

  /** A `database(…)` whose `readerUrl` names a running connector's feed. `settingsFor` is given the database's name. */
  async function fed(engine, setupSql, settingsFor = () => ({})) {
    const app = await database(engine, setupSql, { postgres, mysql }[engine].url)
    const kind = engine === 'mysql' && !isOracle ? 'mariadb' : engine
    const settings = { ...connectorSettings(kind, app.url, app.name, kafka.broker) }
    const beats = `${app.name}beats`
    if (engine === 'mysql') {
      await app.exec(`GRANT REPLICATION CLIENT ON *.* TO ${app.reader};
        CREATE DATABASE ${beats}; CREATE TABLE ${beats}.beats (id int PRIMARY KEY, n int); INSERT INTO ${beats}.beats VALUES (1, 0)`)
      settings['database.include.list'] = `${app.name},${beats}`
    }
    Object.assign(settings, settingsFor(app.name))
    const beat = async () => engine === 'mysql' && app.exec(`UPDATE ${beats}.beats SET n = n + 1`)
    onTestFinished(async () => {
      await kafka.removeConnector(app.name)
      if (engine === 'postgres') await dropSlot(app)
    })
    const query = await kafka.addConnector(settings, beat)
    const urlWaiting = (seconds) =>
      `${app.readerUrl}${app.readerUrl.includes('?') ? '&' : '?'}${query}&kafka_wait_s=${seconds}`
    return { ...app, settings, readerUrl: urlWaiting(100), urlWaiting }
  }
  return { kafka, fed, stop }
}

/** A database cannot be dropped while its slot is read. */
async function dropSlot({ query, name }) {
  const sql = `SELECT CASE WHEN active THEN pg_terminate_backend(active_pid)::text ELSE pg_drop_replication_slot(slot_name)::text END
    FROM pg_replication_slots WHERE slot_name = '${name}'`
  while ((await query(sql).catch(() => [])).length > 0);
}
