import { createPublicKey, generateKeyPairSync, verify } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadKey, makeKey } from '../../src/signing/keys.js'
import { chainText, checkChain } from '../../src/signing/receipt-chain.js'
import { project, readback } from '../support/cli.js'
import { deskProject } from './desk.js'

const { privateKey, publicKey } = generateKeyPairSync('ed25519')
const chain = (id = 'task', key = privateKey) =>
  chainText(id, [{ n: 1 }, { n: 2 }], { verdict: 'REFUTED' }, key)
const linesOf = (text) => text.trimEnd().split('\n')

test("a chain gives back its receipts and its verdict, also with a Windows editor's line ends", () => {
  const whole = {
    valid: true,
    verdict: 'REFUTED',
    chain_id: 'task',
    receipts: [{ n: 1 }, { n: 2 }, { verdict: 'REFUTED' }],
  }
  expect(checkChain(chain(), publicKey)).toEqual(whole)
  expect(checkChain(chain().replaceAll('\n', '\r\n'), publicKey)).toEqual(whole)
})

test('the signature is over the pre-authentication encoding of DSSE 1', () => {
  const { payloadType, payload, signatures } = JSON.parse(linesOf(chain())[0])
  const body = Buffer.from(payload, 'base64')
  const signed = Buffer.from(`DSSEv1 ${payloadType.length} ${payloadType} ${body.length} ${body}`)
  expect(verify(null, signed, publicKey, Buffer.from(signatures[0].sig, 'base64'))).toBe(true)
})

test('any one changed byte fails the check', () => {
  const bytes = Buffer.from(chain())
  const passing = [...bytes.keys()].filter((at) =>
    [1, 32].some(
      (bit) => checkChain(Buffer.from(bytes.with(at, bytes[at] ^ bit)).toString(), publicKey).valid,
    ),
  )
  expect(passing).toEqual([])
})

test('another key, no key, and any gap, swap or splice fail the check', () => {
  const [a, b, c] = linesOf(chain())
  const other = linesOf(chain('other'))
  const texts = [
    [b, c],
    [a, c],
    [a, b],
    [c],
    [b, a, c],
    [a, b, b, c],
    [a, other[1], c],
    [a, b, c, ...other],
    [],
  ]
  for (const lines of texts) expect(checkChain(lines.join('\n'), publicKey).valid).toBe(false)
  expect(checkChain(chain('task', generateKeyPairSync('ed25519').privateKey), publicKey).problem).toMatch(
    /another key/,
  )
  expect(checkChain(chainText('task', [], { verdict: 'CONFIRMED' }), publicKey).problem).toMatch(/not signed/)
})

test('a new key is private, stays out of git, and never replaces another', async () => {
  const dir = project()
  const file = join(dir, 'guard.key')
  await makeKey(file)
  expect([statSync(file).mode & 0o777, readFileSync(join(dir, '.gitignore'), 'utf8')]).toEqual([
    0o600,
    expect.stringContaining('/guard.key\n'),
  ])
  expect(createPublicKey(await loadKey(file, 'private')).equals(await loadKey(`${file}.pub`, 'public'))).toBe(
    true,
  )
  await expect(makeKey(file)).rejects.toMatchObject({ code: 'file-exists' })
  await expect(loadKey(`${file}.pub`, 'private')).rejects.toMatchObject({ code: 'invalid-key' })
})

test('verify-run signs its receipt, and the check can require a confirmed one', async () => {
  const { dir } = await deskProject()
  const run = (...args) => readback(args, { cwd: dir })
  await makeKey(join(dir, 'k'))
  const flags = [
    '--verify',
    'move.yaml',
    '--param',
    'ticket=1',
    '--param',
    'state=closed',
    '--out',
    'out',
    '--sign-key',
    'k',
  ]
  expect((await run('verify-run', ...flags, '--', 'true')).code).toBe(1)
  const check = ['check-receipt', 'out/receipts.dsse.jsonl', '--key', 'k.pub']
  expect([await run(...check), await run(...check, '--require-confirmed')]).toMatchObject([
    { code: 0, stdout: expect.stringMatching(/Genuine.*REFUTED/) },
    { code: 1 },
  ])
})
