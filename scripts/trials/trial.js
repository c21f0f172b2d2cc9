// Shares the kinds out over copies of their apps, and runs several copies at once.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { installApp, startApp } from './app.js'
import { POOL, runKind } from './kind.js'

const APPS = readdirSync(new URL('apps', import.meta.url))
  .map((file) => file.replace(/\.js$/, ''))
  .sort()

const TUNED_ON = ['django', 'gitea', 'redmine']

export async function describe(name) {
  if (!APPS.includes(name)) throw new Error(`There is no app "${name}". Choose from ${APPS.join(', ')}.`)
  return { name, ...(await import(`./apps/${name}.js`)).default }
}

/** `targets` are `APP` or `APP/KIND`; none means every kind of the three apps that inference was built on. Gives `{ description, kinds }` for each app. */
export async function choose(targets) {
  const pairs = (targets.length > 0 ? targets : TUNED_ON).map((target) => target.split('/'))
  const descriptions = await Promise.all([...new Set(pairs.map(([app]) => app))].map(describe))
  return descriptions.map((description) => {
    const all = Object.keys(description.kinds)
    const asked = pairs.filter(([app]) => app === description.name).flatMap(([, kind]) => kind ?? all)
    const unknown = asked.find((kind) => !all.includes(kind))
    if (unknown !== undefined)
      throw new Error(`${description.name} has no kind "${unknown}". Choose from ${all.join(', ')}.`)
    return { description, kinds: all.filter((kind) => asked.includes(kind)) }
  })
}

/** Runs `work(trialOf)` on a fresh copy of the app. */
export async function withApp(description, keep, work) {
  process.env.APP_POOL = `${POOL}`
  const app = await startApp(description.name)
  try {
    return await work((name) => {
      const dir = join(keep, description.name, name)
      return { app, description, name, kind: description.kinds[name], dir, pool: POOL }
    })
  } finally {
    await app.stop()
  }
}

/** Which kinds share a copy depends on the choice alone, so that a run can be repeated. */
export async function runTrial(chosen, { recordings, keep, jobs, undo, onResult }) {
  for (const { description } of chosen) await installApp(description.name)
  const queue = chosen
    .flatMap(({ description, kinds }) =>
      Array.from({ length: Math.min(description.instances, kinds.length) }, (_, share) => ({
        description,
        kinds: kinds.filter((_kind, at) => at % description.instances === share),
      })),
    )
    .sort((a, b) => b.description.instances - a.description.instances)
  const results = new Map()
  const file = (result) => {
    results.set(`${result.app}/${result.kind}`, result)
    onResult(result)
  }

  async function worker() {
    for (let share = queue.shift(); share; share = queue.shift()) {
      const { description, kinds } = share
      await withApp(description, keep, async (trialOf) => {
        while (kinds.length > 0) file(await runKind({ ...trialOf(kinds.shift()), undoes: undo }, recordings))
      }).catch((error) => {
        for (const kind of kinds) file({ app: description.name, kind, runs: [], error: error.message })
      })
    }
  }
  await Promise.all(Array.from({ length: jobs }, worker))
  return chosen.flatMap(({ description, kinds }) =>
    kinds.map((kind) => results.get(`${description.name}/${kind}`)),
  )
}
