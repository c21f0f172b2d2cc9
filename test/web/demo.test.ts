import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { project } from '../support/cli.js'
import { serve } from './serve.js'

test('demo --page shows all that its introduction promises, and leaves nothing behind', async () => {
  const [cwd, TMPDIR] = [project(), project()]
  const demo = await serve(['demo', '--page'], cwd, { TMPDIR })
  const { origin, searchParams } = new URL(demo.link)
  const api = async (path, data) => {
    const post = {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(data),
    }
    return (await fetch(`${origin}/${searchParams.get('token')}/api/${path}`, data && post)).json()
  }
  const kind = (name) => api(`kind?name=${name}`)
  expect((await api('overview')).counts).toEqual({ CONFIRMED: 4, REFUTED: 5, INDETERMINATE: 0 })
  expect((await api('review')).waiting).toBe(9)

  const before = await kind('update-patient')
  expect(before).toMatchObject({ state: 'approved', difference: [] })
  const { latestId: id } = (await api('causes')).causes.find((cause) => cause.kind === 'update-patient')
  expect(await api('right', { id })).toEqual({ kind: 'update-patient' })
  expect((await api('right', { id })).problem).toContain('an example already')
  const { difference, digest, examples } = await kind('update-patient')
  expect(difference).toContainEqual({ change: 'added', text: expect.stringContaining('lower') })
  expect(examples).toBe(before.examples + 1)
  const approve = (name, seen) => api('approve', { name, digest: seen, by: 'Ada' })
  expect((await approve('update-patient', 'another')).problem).toContain('changed since you reviewed it')
  expect(await approve('update-patient', digest)).toEqual({ notice: 'update-patient is approved.' })

  const draft = await kind('create-invoice')
  expect([draft.state, draft.digest, draft.questions.length]).toEqual(['needs_answers', undefined, 1])
  await api('answer', { name: draft.name, question: draft.questions[0].id, answer: 'accept' })
  await approve(draft.name, (await kind(draft.name)).digest)
  expect((await api('kinds')).kinds.map(({ state }) => state)).toEqual(['approved', 'approved', 'approved'])

  expect(await demo.stop()).toBe(0)
  expect([cwd, TMPDIR].flatMap((dir) => readdirSync(dir))).toEqual([])
})
