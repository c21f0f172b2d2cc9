// The writes of the trial: for each kind, the params of its `n`th write and the request that makes it.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import gitea from '../apps/gitea.js'

export const USER_IDS = gitea.users

const place = { repo: 'acme/tracker' }

const texts = [
  (n) => `Café order #A${n} isn't "done" & costs ${n * 7}.50`,
  (n) => `First line ${n}\nsecond line\r\nthird line`,
  (n) => `  padded ${n}  `,
  (n) => `請求書 ${n} 🧾`,
  (n) => `00${n}`,
  (n) => `**Markdown** ${n}, \`code\`, {braces}, 100% and a \\ backslash`,
  (n) => `'); SELECT ${n}; --`,
]
const text = (n) => texts[n % texts.length](n)

// Issues 2 to 7 in turn, so that from the seventh write on each is an issue's second or third.
const issueNumber = (n) => 2 + (n % 6)

export async function api(app, user, method, path, body) {
  const token = readFileSync(join(app.dir, `${user}.token`), 'utf8').trim()
  const response = await fetch(`${app.url}/api/v1/${path}`, {
    method,
    headers: { authorization: `token ${token}`, 'content-type': 'application/json' },
    body: body && JSON.stringify(body),
  })
  const reply = await response.text()
  if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${reply}`)
  return reply && JSON.parse(reply)
}

export const writes = {
  'issue-create': {
    notifies: true,
    params: (n) => ({
      ...place,
      title: n % 4 === 2 ? `  Printer ${n} is jammed ` : `Printer ${n} is jammed`,
      body: text(n),
      labels: [[1], [2, 3], [3], [], [1, 2, 3]][n % 5],
      milestone: [1, 2, 0][n % 3],
      assignees: [['bob'], ['alice', 'bob'], ['alice'], ['bob'], [], ['admin'], ['bob']][n % 7],
    }),
    request: ({ repo, ...issue }) => ['POST', `repos/${repo}/issues`, issue],
  },
  'issue-edit': {
    params: (n) => ({ ...place, index: issueNumber(n), title: `Retitled ${n}`, body: text(n) }),
    request: ({ repo, index, ...edit }) => ['PATCH', `repos/${repo}/issues/${index}`, edit],
  },
  'comment-create': {
    notifies: true,
    // Gitea treats a notification that was read differently from one that was not.
    prepare: (app) => api(app, 'admin', 'PUT', 'notifications'),
    params: (n) => ({ ...place, index: issueNumber(n), body: text(n) }),
    request: ({ repo, index, body }) => ['POST', `repos/${repo}/issues/${index}/comments`, { body }],
  },
  'comment-delete': {
    params: (n, app) => ({
      ...place,
      id: Number(readFileSync(join(app.dir, 'comment-ids'), 'utf8').split('\n')[n]),
    }),
    request: ({ repo, id }) => ['DELETE', `repos/${repo}/issues/comments/${id}`],
  },
}
