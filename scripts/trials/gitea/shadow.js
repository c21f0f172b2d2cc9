// Correct writes to Gitea through `shadow`. After `npm run build`:
//   node scripts/trials/gitea/shadow.js [backToBack|bursts|clashingEdits] [sqlite|postgres|mariadb] [OUT]
import { setTimeout } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { loadShadowConfig, startShadow } from '../../../dist/index.js'
import { installApp, startApp, stopAppsOnSignal } from '../app.js'
import { api, writes } from './writes.js'

const [name = 'bursts', engine = 'sqlite', out = 'shadow-report'] = process.argv.slice(2)
const configFile = fileURLToPath(new URL('../../../examples/gitea/shadow.yaml', import.meta.url))
const KINDS = ['comment-create', 'issue-create', 'comment-create', 'issue-edit', 'comment-delete']
const USERS = ['alice', 'bob']
let sent = 0
let deleted = 0

function write(app, user, editedIssue) {
  const n = ++sent
  const kind = KINDS[n % KINDS.length]
  const params = writes[kind].params(kind === 'comment-delete' ? deleted++ : n, app)
  if (kind === 'issue-edit' && editedIssue) params.index = editedIssue
  return api(app, user, ...writes[kind].request(params))
}

async function backToBack(app) {
  for (let n = 0; n < 30; n++) await write(app, USERS[n % 2])
}

/** All comment on the same six issues. `editedIssue()` picks the issue of an edit, by default one of those. */
async function fourClients(app, editedIssue) {
  const client = async (index) => {
    for (let burst = 0; burst < 4; burst++) {
      await setTimeout(((index + 1) * (burst + 2) * 370) % 2000)
      for (let n = 0; n < 5; n++) await write(app, USERS[index % 2], editedIssue())
    }
  }
  await Promise.all([0, 1, 2, 3].map(client))
}

const bursts = (app) => fourClients(app, () => 8 + (Math.floor(sent / KINDS.length) % 16))
const clashingEdits = (app) => fourClients(app, () => undefined)

/** Each with the share of writes that must be confirmed. None may be refuted. */
const TRAFFIC = { backToBack: [backToBack, 1], bursts: [bursts, 0.9], clashingEdits: [clashingEdits, 0] }

stopAppsOnSignal()
await installApp('gitea')
const app = await startApp('gitea', engine)
try {
  const config = await loadShadowConfig(configFile, {
    upstream: app.url,
    listen: 0,
    env: { GITEA_DB: app.dbUrl },
  })
  const [traffic, share] = TRAFFIC[name]
  const shadow = await startShadow({ config, out })
  await traffic({ ...app, url: shadow.url })
  const { counts, checks, overhead_ms: held, items } = await shadow.stop()
  for (const { final, kind, reasons, writes: requests } of items)
    if (final !== 'CONFIRMED') console.error(`#${requests[0].seq} ${kind} ${final}: ${reasons.join('; ')}`)
  console.log(engine, name, JSON.stringify({ ...counts, held }))
  if (counts.REFUTED > 0 || counts.CONFIRMED < share * checks) process.exitCode = 1
} finally {
  await app.stop()
}
