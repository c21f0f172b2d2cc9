// A crowd on Vendure, under the contracts of examples/vendure/. Their `frame.others` is taken out and learned again.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parse, parseDocument, stringify } from 'yaml'
import { readback, whileListening } from '../cli.js'
import { withSql } from '../sql.js'

const MIX = ['product-update', 'variants-reprice', 'customer-create', 'product-update', 'variants-reprice']
const example = (file) => readFileSync(new URL(`../../../examples/vendure/${file}`, import.meta.url), 'utf8')

async function drained({ dbUrl }) {
  do await sleep(500)
  while ((await withSql(dbUrl, (sql) => sql.rows('job_record', { isSettled: false }))).length > 0)
}

/** Alice makes one write of each kind. Bob then works past the proxy, so that the worker runs while no write is open. */
async function learnOthers(app, keep) {
  await whileListening(keep, ['learn', 'collect', '--config', 'shadow.yaml'], async (proxy) => {
    for (const kind of new Set(MIX)) {
      await app.write(kind, 10, { through: proxy.url })
      await proxy.nextVerdict()
    }
    for (const [at, kind] of [...MIX, ...MIX].entries()) await app.write(kind, 11 + at, { user: 'bob' })
    await drained(app)
  })
  await readback(keep, ['learn', 'propose', '--episodes', 'learn/episodes.jsonl', '--config', 'shadow.yaml'])
  await readback(keep, ['learn', 'approve', 'learn/proposal.yaml', '--by', 'trial'])
}

export default {
  mix: MIX,
  spoiled: {
    'customer-create': (n) => `"Ase.${n}@`,
    'product-update': (n) => `"Linen shirt ${n}"`,
    'variants-reprice': (n) => `"price":${2000 + 10 * n}}`,
  },
  async prepare(trialOf, { keep }) {
    const { app } = trialOf(MIX[0])
    const config = { ...parse(example('shadow.yaml')), upstream: app.url }
    for (const { contract } of config.routes) {
      const copy = parseDocument(example(contract))
      copy.setIn(['verifier', 'url'], app.dbUrl)
      copy.deleteIn(['frame', 'others'])
      writeFileSync(join(keep, contract), copy.toString())
    }
    writeFileSync(join(keep, 'shadow.yaml'), stringify(config))
    await learnOthers(app, keep)
    return config
  },
}
