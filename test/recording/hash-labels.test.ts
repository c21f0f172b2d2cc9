// A masked hash keeps the start that names its method and cost, and nothing of its salt or digest.
import { expect, test } from 'vitest'
import { cellMask, isMask, maskedLabel } from '../../src/model/mask.js'
import { formatOf } from '../../src/model/value-format.js'

const REST = 'Kq3vXh81mZpL0aTwYc7NbE$u5RjD2sGf9oHi4VxQe6MnA'
const masked = (text) => cellMask('0f', formatOf(text), text)

test.each([
  '$2b$12$',
  '$wp$2y$10$',
  'bcrypt_sha256$$2b$12$',
  'pbkdf2_sha256$600000$',
  'pbkdf2:sha256:600000$',
  '$pbkdf2-sha512$29000$',
  'scrypt:32768:8:1$',
  '$argon2id$v=19$m=65536,t=3,p=4$',
  'argon2$argon2id$v=19$m=102400,t=2,p=8$',
  '$6$rounds=5000$',
])('%s stays in the mask', (start) => {
  expect([isMask(masked(start + REST)), maskedLabel(masked(start + REST))]).toEqual([true, start])
})

test.each([`dragon$1987$${REST}`, 'scrypt$1987$my-own-words', `$${REST}`])('nothing of %s stays', (text) => {
  expect(maskedLabel(masked(text))).toBeUndefined()
})

test('a salt of digits is no cost', () => {
  expect(maskedLabel(masked(`$6$12345678$${REST}`))).toBe('$6$')
})
