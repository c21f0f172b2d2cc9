// A crowd on Gitea, under scaffolded checks.
import { mkdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'
import { CHECK, confirm, countFrom, learn, record, SHADOW, scaffold } from '../steps.js'

const MIX = ['comment-create', 'issue-create', 'comment-create', 'issue-edit', 'label-create']
// Gitea salts its hash of a token, and keeps the last eight characters to find it by.
const ACTOR = {
  header: 'Authorization',
  pattern: '^token \\w+(\\w{8})$',
  lookup: 'access_token.uid',
  where: { token_last_eight: { param: 'credential' } },
}

async function scaffoldedRoute(trial, recordings) {
  mkdirSync(trial.dir, { recursive: true })
  await scaffold(trial, await record(trial, recordings))
  const folder = confirm(trial)
  await learn(trial, folder, countFrom(recordings + 1))
  const [route] = parse(readFileSync(join(folder, SHADOW), 'utf8')).routes
  return { ...route, name: trial.name, contract: join(folder, CHECK) }
}

export default {
  // Only a write-ahead log says which rows were committed together.
  env: { GITEA_JOURNAL_MODE: 'WAL' },
  mix: MIX,
  spoiled: { 'comment-create': (n) => `/issues/${n}/comments` },
  async prepare(trialOf, { recordings }) {
    const routes = []
    for (const name of new Set(MIX)) routes.push(await scaffoldedRoute(trialOf(name), recordings))
    return { actor: ACTOR, quiet_s: trialOf('comment-create').kind.lateS, routes }
  },
}
