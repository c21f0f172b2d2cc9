import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from 'node:crypto'
import { existsSync } from 'node:fs'
import { basename, dirname } from 'node:path'
import { keepOutOfGit } from '../files/keep-out-of-git.js'
import { readText } from '../files/read-text.js'
import { PRIVATE, writeAtomic } from '../files/write-atomic.js'
import { InputError } from '../model/errors.js'
import { orNothing } from '../model/or-nothing.js'
import { keyId } from './dsse.js'

/** Writes a new private key to `file`, and its public key to `FILE.pub`. Returns the key's id. */
export async function makeKey(file: string): Promise<string> {
  const taken = [file, `${file}.pub`].find((one) => existsSync(one))
  if (taken) {
    const hint = 'Choose another name: receipts that an old key signed can be checked only with that key.'
    throw new InputError('file-exists', 'it exists already', hint, { file: taken })
  }
  const { privateKey, publicKey } = generateKeyPairSync('ed25519')
  await keepOutOfGit(dirname(file), [basename(file)])
  await writeAtomic(file, privateKey.export({ type: 'pkcs8', format: 'pem' }), PRIVATE)
  await writeAtomic(`${file}.pub`, publicKey.export({ type: 'spki', format: 'pem' }))
  return keyId(publicKey)
}

export async function loadKey(file: string, half: 'private' | 'public'): Promise<KeyObject> {
  const pem = await readText(file, `${half} key`)
  const key = orNothing(() => (half === 'private' ? createPrivateKey : createPublicKey)(pem))
  if (key?.asymmetricKeyType === 'ed25519') return key
  const hint = `Give the ${half === 'private' ? 'file' : '.pub file'} that \`readback make-key\` wrote.`
  throw new InputError('invalid-key', `it is no Ed25519 ${half} key in PEM, or has a passphrase`, hint, {
    file,
  })
}
