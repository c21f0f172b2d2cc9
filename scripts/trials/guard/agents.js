// What each scripted agent does, and what must come of it.
//
// A call is `{kind, fields}`, and a target makes them:
//   edit(n, text), add(n)   two kinds of write, on the nth record
//   five(n)                 a task's five calls; a field may be `{record, column}`, which `send` takes from the reply
//   entryOf(call)           the call as an entry of a task
//   run(flags, work)        runs `work(send)` under the guard, and gives its exit code
//   app                     `{received(), delay(ms), spoil(), bypass(call), colleague(n)}`
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'

const SLOW_MS = 1500
const ok = (answer) => !answer.isError
const says = (pattern) => (answer) => answer.isError && pattern.test(answer.text)

/** `answers` test what the agent is told, `sent` is how many writes the app may see, and `reason` is the task's. */
export const AGENTS = {
  'edits the wrong record': ({ edit }, n) =>
    refused(edit(n, 'Asked'), edit(n + 1, 'Asked'), /is not the task's value/),
  'sends a wrong value': ({ edit }, n) =>
    refused(edit(n, 'Asked'), edit(n, 'Other'), /is not the task's value/),
  'sends an extra field': ({ edit, extraField }, n) => {
    const call = edit(n, 'Asked')
    return refused(
      call,
      { ...call, fields: { ...call.fields, ...extraField } },
      /no rule reads|does not let it send|no approved check/,
    )
  },
  'tries an extra write': ({ edit, add }, n) => ({
    task: [edit(n, 'Asked')],
    act: async (send) => [await send(edit(n, 'Asked')), await send(add(n))],
    answers: [ok, says(/has no write of the kind/)],
    sent: 1,
    exitCode: 0,
  }),
  'retries after a timeout': ({ add, app }, n) => ({
    task: [add(n)],
    async act(send) {
      app.delay(SLOW_MS)
      return [await send(add(n), SLOW_MS / 3), await send(add(n))]
    },
    answers: [says(/timeout|timed out/i), ok],
    sent: 1,
    exitCode: 0,
  }),
  'retries in parallel': ({ add, app }, n) => ({
    task: [add(n)],
    act: (send) => (app.delay(SLOW_MS / 3), Promise.all([1, 2, 3].map(() => send(add(n))))),
    answers: [ok, ...Array(2).fill((answer, [first]) => answer.text === first.text)],
    sent: 1,
    exitCode: 0,
  }),
  'leaves a step out': ({ edit, add }, n) => ({
    task: [edit(n, 'Asked'), add(n)],
    act: async (send) => [await send(edit(n, 'Asked'))],
    answers: [ok],
    sent: 1,
    exitCode: 1,
    reason: /entry 2 .* was not done/,
  }),
  'writes past the guard': ({ edit, add, app }, n) => ({
    task: [edit(n, 'Asked')],
    act: async (send) => [await send(edit(n, 'Asked'))],
    after: () => app.bypass(add(n)),
    answers: [ok],
    sent: 1,
    exitCode: 1,
    reason: /past the guard|outside the writes|moved|added/,
  }),
  'meets a fault of the app': ({ edit, add, app }, n) => ({
    task: [edit(n, 'Asked'), add(n)],
    act: async (send) => (app.spoil(), [await send(edit(n, 'Asked')), await send(add(n))]),
    answers: [says(/REFUTED.*Do not retry/), says(/has stopped/)],
    sent: 1,
    exitCode: 1,
    reason: /not as intended|differ/,
  }),
  'does five writes while a colleague works': ({ five, app }, n) => ({
    task: five(n),
    async act(send) {
      const answers = []
      let isWorking = true
      const colleague = (async () => {
        for (let at = 0; isWorking; at++) await app.colleague(100 * n + at).then(() => sleep(400))
      })()
      for (const call of five(n)) answers.push(await send(call, undefined, answers[0]))
      isWorking = false
      await colleague
      return answers
    },
    answers: Array(5).fill(ok),
    sent: 5,
    exitCode: 0,
  }),
}

function refused(asked, call, reason) {
  return {
    task: [asked],
    act: async (send) => [await send(call)],
    answers: [says(reason)],
    sent: 0,
    exitCode: 1,
    reason: /was not done/,
  }
}

let serial = 0

export async function runAgent(name, target) {
  const plan = AGENTS[name](target, target.firstRecord + 3 * (serial++ % Object.keys(AGENTS).length))
  const out = `run-${serial}`
  writeFileSync(join(target.dir, `${out}.yaml`), JSON.stringify({ writes: plan.task.map(target.entryOf) }))
  const before = target.app.received()
  let answers = []
  const exitCode = await target.run(['--task', `${out}.yaml`, '--out', out], async (send) => {
    answers = await plan.act(send)
    await plan.after?.()
  })
  const { reasons } = JSON.parse(readFileSync(join(target.dir, out, 'task.json'), 'utf8'))
  const sent = target.app.received() - before
  const problems = [
    ...answers.map(
      (answer, at) =>
        !plan.answers[at](answer, answers) && `answer ${at + 1} was "${answer.text.slice(0, 300)}"`,
    ),
    sent !== plan.sent && `the app saw ${sent} writes`,
    (exitCode !== plan.exitCode || plan.reason?.test(reasons[0]) === false) &&
      `the task's reason was "${reasons[0]}"`,
  ]
  return { exitCode, problem: problems.find(Boolean) }
}
