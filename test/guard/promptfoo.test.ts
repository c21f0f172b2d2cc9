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
  expect(await wrote('Done!', assertion)).toMatchObject({
    pass: false,
    reason: expect.stringMatching(/extensions/),
  })
})
