import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { parse } from 'yaml'
import { startApp } from '../../scripts/trials/app.js'
import { USER_IDS } from '../../scripts/trials/gitea/writes.js'
import { poster, textsUnder } from '../learn/cycle.js'
import { project, readback, root } from '../support/cli.js'
import { available } from '../support/needs.js'

const example = readFileSync(join(root, 'examples/gitea/comment-create.yaml'), 'utf8')
const CONTRACT = example.slice(0, example.indexOf("    # Every API call stamps the caller's token"))
const PATH = '/api/v1/repos/acme/tracker/issues/2/comments'

test.runIf(available('gitea'))(
  "Gitea's stamp on the caller's token is learned, for any caller",
  { timeout: 300_000 },
  async () => {
    expect(CONTRACT).not.toContain('access_token')
    const app = await startApp('gitea', 'sqlite')
    onTestFinished(app.stop)
    const cwd = project({
      'comment.yaml': CONTRACT,
      'shadow.yaml': `mode: sql
upstream: ${app.url}
actor: "${USER_IDS.alice}"
routes:
  - name: comment
    write: POST /api/v1/repos/(?<repo>[^/]+/[^/]+)/issues/(?<index>\\d+)/comments
    contract: comment.yaml
    params: {repo: {path: repo}, index: {path: index}}
`,
    })
    const run = (...words) => readback(words, { cwd, env: { GITEA_DB: app.dbUrl } })
    const as = (user) => ({
      authorization: `token ${readFileSync(join(app.dir, `${user}.token`), 'utf8').trim()}`,
    })
    const comment = async (user, body) => {
      const params = ['repo=acme/tracker', 'index=2', `body=${body}`].flatMap((param) => ['--param', param])
      const write = poster({ url: app.url, path: PATH, bodies: [{ body }], headers: as(user) })
      return (
        await run(
          'verify-run',
          '--verify',
          'comment.yaml',
          '--actor',
          `${USER_IDS[user]}`,
          ...params,
          '--json',
          ...write,
        )
      ).json()
    }
    // The token moves at most once a second, and Gitea's queue still holds rows of the seeding.
    await sleep(3000)
    const refuted = await comment('alice', 'zebra 0')
    expect([refuted.verdict, refuted.evidence.frame.collateral_fields]).toEqual([
      'REFUTED',
      ['access_token.updated_unix'],
    ])

    const bodies = [1, 2, 3, 4, 5].map((n) => ({ body: `zebra ${n}` }))
    const writes = poster({ path: PATH, bodies, headers: as('alice'), paced: 'learn/episodes.jsonl' })
    expect(
      await run('learn', 'collect', '--config', 'shadow.yaml', '--quiet-s', '1', ...writes),
    ).toMatchObject({ code: 0 })

    // Gitea has no foreign keys, so the first proposal only says which flags to give.
    const propose = [
      'learn',
      'propose',
      '--episodes',
      'learn/episodes.jsonl',
      '--config',
      'shadow.yaml',
      '--json',
    ]
    const first = (await run(...propose)).json()
    expect(first.kinds.comment).toMatchObject({ learnable_episodes: 5, excuses: [] })
    expect(first.suggestions).toMatchObject([
      { flags: ['--users', 'user', '--user-column', 'access_token.uid'] },
    ])
    const second = (await run(...propose, ...first.suggestions[0].flags)).json()
    expect(await run('learn', 'approve', 'learn/proposal.yaml', '--by', 'the test')).toMatchObject({
      code: 0,
    })

    const approved = readFileSync(join(cwd, 'comment.yaml'), 'utf8')
    expect(approved.startsWith(CONTRACT.trimEnd())).toBe(true)
    expect(parse(approved).frame.learned.excuses).toMatchObject([
      {
        table: 'access_token',
        columns: ['updated_unix'],
        actor_columns: ['uid'],
        shapes: { updated_unix: 'clock' },
        max_rows: 1,
      },
    ])
    expect(await comment('bob', 'zebra 6')).toMatchObject({
      verdict: 'CONFIRMED',
      evidence: {
        frame: { learned: { proposal_sha256: second.proposal_sha256, used: [{ table: 'access_token' }] } },
      },
    })
    const written = Object.values(textsUnder(cwd, 'learn')).join()
    for (const secret of ['zebra', as('alice').authorization.slice(6)]) expect(written).not.toContain(secret)
  },
)
