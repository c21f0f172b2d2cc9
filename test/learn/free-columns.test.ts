import { expect, test } from 'vitest'
import { approveProposal } from '../../src/infer/learn/approve.js'
import { saying } from '../contract/support.js'
import { readback } from '../support/cli.js'
import { CONTRACT, move, own, proposed, refused, times } from './episodes.js'

const by = 'the test'
const CHARGE = own(['credits', 'seen'], { shapes: { seen: 'clock' } })
const REVISION = move('orders', ['rev'], { target: true, shapes: { rev: 'step' } })

test('a column with no shape is approved only by its name, and only once', async () => {
  const { dir, file, read, markdown } = await proposed(times(5, [CHARGE]))
  expect(markdown).toContain('--any-value users.credits')
  expect(await refused(approveProposal(file, { by }))).toMatchObject({
    code: 'free-column',
    text: saying(/--any-value users.credits.*--reject E1/),
  })
  expect(await refused(approveProposal(file, { by, anyValue: ['users.*'] }))).toMatchObject({ code: 'usage' })
  expect(read('order.yaml')).toBe(CONTRACT)
  expect(
    await readback(['learn', 'approve', file, '--by', by, '--any-value', 'users.credits']),
  ).toMatchObject({ code: 0 })
  const again = await proposed(times(5, [REVISION]), { dir })
  expect((await approveProposal(again.file, { by })).contracts[0].excuses).toEqual(['E1', 'E2'])
  expect(read('learn/proposal.md.earlier-1')).toBe(markdown)
})

test('a token, an address and a client need no naming', async () => {
  const shapes = { token: 'fresh:hex:40', ip: 'address', client: 'user_agent' }
  const { file, read } = await proposed(times(5, [own(Object.keys(shapes), { shapes })]))
  await approveProposal(file, { by })
  expect(read('order.yaml')).toContain('fresh:hex:40')
})
