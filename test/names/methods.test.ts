import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import {
  approveProposal,
  connect,
  episodeCollector,
  loadContract,
  loadShadowConfig,
  proposeExcuses,
  startShadow,
  verify,
} from '../../src/index.js'
import { record, scaffold, send } from '../scaffold/scaffolding.js'
import { sourceOf, sources } from '../sources/shared/watching.js'
import { ACTOR, approve, NAMES, oddApp, TABLE, titled, VALUE } from './odd-app.js'

const METHODS = {
  sqlite: { auto: 'mirror' },
  postgres: { auto: 'xmin', log: 'logical' },
  mysql: { log: 'binlog' },
}

test.each(sources)('$engine by $method: odd names pass from a diff to a learned excuse', async (source) => {
  const { engine, method } = source
  const { db, url, save, q, tables } = await oddApp(engine)
  await sourceOf(db, method)

  const dirs = []
  for (const number of [1, 2]) {
    const saving = (proxy) => send(`${proxy}/save`, 'POST', titled(number))
    dirs.push(await record(url, saving, { db: db.readerUrl, actor: ACTOR }))
  }
  const { dir, file, proof } = await scaffold(dirs, { db: db.readerUrl })
  expect(proof.misses).toEqual([])
  approve(file, method)
  if (engine !== 'sqlite') signInAsReader(engine, db)

  const { effects } = await loadContract(file)
  expect(effects).toMatchObject([{ place: { table: TABLE } }])
  expect(Object.entries(effects[0].columns)).toContainEqual([NAMES.constant, { is: 'literal', value: VALUE }])

  const check = async (body) =>
    verify(await loadContract(file), { params: { title: body.title }, actor: ACTOR }, () => save(body))
  const name = METHODS[engine][method] ?? 'scan'
  const good = await check(titled(30))
  expect(good.verdict).toBe('CONFIRMED')
  expect(good.method.name, good.method.whyNotFaster).toBe(name)
  expect(await check(titled(4, { stray: true }))).toMatchObject({
    verdict: 'REFUTED',
    reasons: [`a row was added to ${TABLE}`],
  })

  const episodes = join(dir, 'episodes.jsonl')
  const config = await loadShadowConfig(join(dir, 'shadow.proposed.yaml'), {
    listen: 0,
    quietS: 0.01,
    holdMs: 60_000,
  })
  const collect = episodeCollector(episodes)
  const verdicts = []
  const onChecked = (checked) => {
    collect(checked)
    verdicts.push(checked.verdict)
  }
  const shadow = await startShadow({ config, out: join(dir, 'shadow'), onChecked })
  onTestFinished(() => shadow.finish())
  for (const [at, body] of [titled(5), titled(6, { seen: true }), titled(7, { seen: true })].entries()) {
    await send(`${shadow.url}/save`, 'POST', body)
    await expect.poll(() => verdicts.length, { timeout: 60_000, interval: 10 }).toBe(at + 1)
  }
  await shadow.finish()
  expect(verdicts).toEqual(['CONFIRMED', 'REFUTED', 'REFUTED'])

  const out = join(dir, 'proposal.yaml')
  await proposeExcuses({ episodes: [episodes], config, users: NAMES.users, k: 2, n: 2, out })
  await approveProposal(out, { by: VALUE })
  expect((await check(titled(8, { seen: true }))).verdict).toBe('CONFIRMED')

  const connection = await connect(db.readerUrl, { method })
  onTestFinished(() => connection.close())
  const diff = await connection.diff(() =>
    db.exec(
      `DELETE FROM ${q.child} WHERE ${q.link} = 21; UPDATE ${q.record} SET ${q.constant} = 'x' WHERE ${q.key} = 21`,
    ),
  )
  expect(diff.gaps).toEqual([])
  expect(diff.changes.map(({ table, change, key }) => [table, change, Object.entries(key)])).toEqual([
    [TABLE, 'changed', [[NAMES.key, 21]]],
    [
      tables.child,
      'removed',
      [
        [NAMES.link, 21],
        [NAMES.title, titled(1).title],
      ],
    ],
  ])
  expect(await db.query('SELECT id FROM b')).toEqual([{ id: 1 }])
})

/** A proposed check holds no password. */
function signInAsReader(engine, { readerUrl }) {
  vi.stubEnv(engine === 'postgres' ? 'PGPASSWORD' : 'MYSQL_PWD', new URL(readerUrl).password)
  onTestFinished(() => void vi.unstubAllEnvs())
}
