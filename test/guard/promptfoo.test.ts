import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { hooks, wrote } from '../../src/gateways/promptfoo.js'
import { deskProject } from './desk.js'

test("the assertion grades the database by the test's vars, and fails if no check was opened", async () => {
  const { dir, db } = await deskProject()
  const assertion = {
    type: 'javascript',
    value: 'package:readback/promptfoo:wrote',
    config: { check: join(dir, 'move.yaml'), params: { ticket: 1 } },
  }
  const grade = async (asked, stored) => {
    const given = {
      vars: { state: asked, tone: 'polite' },
      assert: [{ type: 'assert-set', assert: [assertion] }],
    }
    const { test } = await hooks('beforeEach', { test: given })
    await db.exec('UPDATE tickets SET state = ?', [stored])
    return wrote('Done!', test.assert[0].assert[0])
  }
  expect(await grade('closed', 'closed')).toMatchObject({ pass: true, score: 1 })
  expect(await grade('open', 'waiting')).toMatchObject({
    pass: false,
    reason: expect.stringMatching(/REFUTED/),
  })
  await expect(wrote('Done!', assertion)).rejects.toThrow(/extensions/)
})

async function evaluation(type = 'javascript') {
  const { dir, db } = await deskProject()
  const config = { check: join(dir, 'note.yaml'), actor: 7 }
  const given = {
    defaultTest: { assert: [{ type, value: 'package:readback/promptfoo:wrote', config }] },
    tests: [{ vars: { ticket: 1, body: 'Hello' } }],
  }
  const { suite } = (await hooks('beforeAll', { suite: given })) ?? { suite: given }
  const begin = async () => {
    const { test } = await hooks('beforeEach', { test: { ...suite.defaultTest, ...suite.tests[0] } })
    return () => wrote('Done!', test.assert[0])
  }
  return { suite, db, begin, save: () => db.exec("INSERT INTO notes VALUES (NULL, 1, 'Hello', 7)") }
}

test('agents run in turn, and one that is graded late or never takes no row from the next', async () => {
  const { suite, begin, save } = await evaluation()
  const gradeIdle = await begin()
  const gradeGood = await begin()
  await save()
  expect(await gradeGood()).toMatchObject({ pass: true })
  expect(await gradeIdle()).toMatchObject({ pass: false, reason: expect.stringMatching(/^REFUTED/) })
  expect(suite.defaultTest.options).toEqual({ runSerially: true })
})

test('not-javascript passes only a write that is REFUTED', async () => {
  const { db, begin } = await evaluation('not-javascript')
  // promptfoo turns `pass` round.
  expect(await (await begin())()).toMatchObject({ pass: false })
  rmSync(db.url.slice('sqlite:'.length))
  expect(await (await begin())()).toMatchObject({
    pass: true,
    reason: expect.stringMatching(/^INDETERMINATE/),
  })
})

test('a var that promptfoo fills in after the check has opened leaves the write undecided', async () => {
  const { dir, db } = await deskProject()
  const config = { check: join(dir, 'note.yaml'), actor: 7 }
  const assert = [{ type: 'javascript', value: 'package:readback/promptfoo:wrote', config }]
  const { test } = await hooks('beforeEach', {
    test: { assert, vars: { ticket: 1, body: 'file://note.txt' } },
  })
  await db.exec("INSERT INTO notes VALUES (NULL, 1, 'Hello', 7)")
  expect(await wrote('Done!', { ...test.assert[0], vars: { ticket: 1, body: 'Hello' } })).toMatchObject({
    pass: false,
    reason: expect.stringMatching(/^INDETERMINATE.*body.*config\.params/s),
  })
})
