// Gitea and Vendure as targets of the scripted agents, under checks that `teach` made.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parse, stringify } from 'yaml'
import { installApp } from '../app.js'
import { readback, whileListening } from '../cli.js'
import { startRelay } from '../relay.js'
import { describe, withApp } from '../trial.js'
import { entryMaker } from './task-entry.js'

const EXAMPLES = 4
const ISSUE = { record: 'create-issue', table: 'issue', column: 'index' }

const APPS = {
  gitea: {
    kinds: {
      'issue-create': 'create-issue',
      'issue-edit': 'update-issue',
      'comment-create': 'create-comment',
    },
    edit: (n, text) => ({
      kind: 'issue-edit',
      fields: { path: n, title: `${text} title ${n}`, body: `${text} body ${n}` },
    }),
    add: (n) => ({ kind: 'comment-create', fields: { path: n, body: `A remark on ${n}` } }),
    // The seeded issues' numbers are also their ids, and `teach` asks for a save that tells the two apart.
    alsoTaught: (pool) => [APPS.gitea.add(pool + 1)],
    everywhere: { owner_name: 'acme', repository_name: 'tracker' },
    extraField: { due_date: '2031-01-01T00:00:00Z' },
    five: (n) => [
      {
        kind: 'issue-create',
        fields: {
          title: `Lamp ${n} flickers`,
          body: 'Since Monday',
          labels: [1],
          milestone: 1,
          assignees: ['bob'],
        },
      },
      { kind: 'comment-create', fields: { path: ISSUE, body: 'I will look at it' } },
      { kind: 'comment-create', fields: { path: ISSUE, body: 'It is the starter' } },
      APPS.gitea.edit(n, 'Asked'),
      APPS.gitea.add(n + 1),
    ],
    colleague: 'comment-create',
    // A colleague's token is stamped, and his notifications renewed, in transactions that name nobody.
    others: {
      background: ['access_token', 'notification'].map((table) => ({
        table,
        change: 'changed',
        columns: ['updated_unix'],
      })),
    },
    request({ kind, fields: { path, ...body } }, token, first) {
      const index = path === ISSUE ? JSON.parse(first.text).number : path
      const below = { 'issue-create': '', 'issue-edit': `/${index}`, 'comment-create': `/${index}/comments` }[
        kind
      ]
      const method = kind === 'issue-edit' ? 'PATCH' : 'POST'
      return {
        method,
        path: `/api/v1/repos/acme/tracker/issues${below}`,
        authorization: `token ${token}`,
        body,
      }
    },
  },
  vendure: {
    kinds: { 'customer-create': 'create-customer', 'product-update': 'update-product' },
    edit: (n, text) => ({
      kind: 'product-update',
      fields: {
        id: `${n}`,
        languageCode: 'en',
        name: `${text} shirt ${n}`,
        description: `${text} text ${n}`,
      },
    }),
    add: (n) => ({
      kind: 'customer-create',
      fields: {
        firstName: `Guest ${n}`,
        lastName: `Number-${n}`,
        emailAddress: `Guest.${n}@example.test`,
        phoneNumber: `+47 555 9${n}`,
      },
    }),
    extraField: { enabled: false },
    five: (n) =>
      [0, 1, 2, 3, 4].map((at) =>
        at % 2 ? APPS.vendure.edit(n + (at >> 1), 'Asked') : APPS.vendure.add(100 * n + at),
      ),
    colleague: 'customer-create',
    others: {
      authors: ['history_entry.administratorId'],
      // Its scheduler runs on the hour.
      background: [
        { table: 'scheduled_task_record', change: 'added' },
        {
          table: 'scheduled_task_record',
          change: 'changed',
          columns: ['updatedAt', 'lockedAt', 'lastExecutedAt', 'lastResult'],
        },
      ],
    },
    request({ kind, fields }, token) {
      const { languageCode, name, description, ...rest } = fields
      const [operation, selection, input] =
        kind === 'customer-create'
          ? ['Customer', '... on Customer { id }', fields]
          : ['Product', 'id', { ...rest, translations: [{ languageCode, name, description }] }]
      const verb = kind === 'customer-create' ? 'Create' : 'Update'
      const query = `mutation ($input: ${verb}${operation}Input!) { ${verb.toLowerCase()}${operation}(input: $input) { ${selection} } }`
      return {
        method: 'POST',
        path: '/admin-api',
        authorization: `Bearer ${token}`,
        body: { query, variables: { input } },
      }
    },
  },
}

export async function withHttpApp(name, dir, work) {
  process.env.GITEA_JOURNAL_MODE = 'WAL'
  await installApp(name)
  const own = APPS[name]
  await withApp(await describe(name), dir, async (trialOf) => {
    const { app, pool } = trialOf('')
    const token = readFileSync(join(app.dir, 'alice.token'), 'utf8').trim()
    const sender = (base) => async (call, timeoutMs, first) => {
      const { method, path, authorization, body } = own.request(call, token, first)
      const headers = { authorization, 'content-type': 'application/json' }
      const signal = timeoutMs && AbortSignal.timeout(timeoutMs)
      return fetch(base + path, { method, headers, body: JSON.stringify(body), signal }).then(
        async (reply) => ({ isError: !reply.ok, text: await reply.text() }),
        (error) => ({ isError: true, text: error.message }),
      )
    }
    await readback(dir, ['init', '--upstream', app.url, '--db', app.dbUrl])
    await whileListening(dir, ['teach'], async ({ url }) => {
      for (let n = 1; n <= EXAMPLES; n++)
        for (const kind of Object.keys(own.kinds))
          await app.write(kind, n, { through: url, user: n % 4 < 2 ? 'alice' : 'bob' })
      for (const call of own.alsoTaught?.(pool) ?? []) await sender(url)(call)
    })
    await approveWith(dir, own.others)

    const state = { received: 0, delayMs: 0, isSpoiling: false }
    const relay = await startRelay(
      app.url,
      async () => {
        const { delayMs } = state
        Object.assign(state, { received: state.received + 1, delayMs: 0, isSpoiling: false })
        await sleep(delayMs)
      },
      (body) => (state.isSpoiling ? Buffer.from(`${body}`.replace('Asked', 'Wrong')) : body),
    )
    await work({
      ...own,
      name: name[0].toUpperCase() + name.slice(1),
      dir,
      firstRecord: 10,
      entryOf: entryMaker(dir, own.kinds, own.everywhere),
      run: (flags, act) =>
        exitCodeOf(dir, ['guard', '--upstream', relay.url, ...flags], ({ url }) => act(sender(url))),
      app: {
        received: () => state.received,
        delay: (ms) => (state.delayMs = ms),
        spoil: () => (state.isSpoiling = true),
        bypass: sender(app.url),
        colleague: (n) => app.write(own.colleague, name === 'gitea' ? 50 + (n % 10) : n, { user: 'bob' }),
      },
    }).finally(relay.stop)
  })
}

export function exitCodeOf(dir, args, work) {
  return whileListening(dir, args, work).then(
    () => 0,
    (error) => ([1, 3].includes(error.exitCode) ? error.exitCode : Promise.reject(error)),
  )
}

/** Approves what was taught, and then these other writers, which teaching could not have shown. */
export async function approveWith(dir, others) {
  const approve = () => readback(dir, ['approve', '--all', '--by', 'trial'])
  await approve()
  const file = join(dir, 'readback.yaml')
  const settings = parse(readFileSync(file, 'utf8'))
  const both = (key) => [key, [...new Set([...(settings.others?.[key] ?? []), ...(others[key] ?? [])])]]
  writeFileSync(
    file,
    stringify({
      ...settings,
      others: { ...settings.others, ...Object.fromEntries(['authors', 'background'].map(both)) },
    }),
  )
  await approve()
}
