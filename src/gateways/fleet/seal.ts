import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from 'node:crypto'
import { InputError } from '../../model/errors.js'
import { orNothing } from '../../model/or-nothing.js'

export const KEY_VARIABLE = 'READBACK_FLEET_KEY'

const CIPHER = 'aes-256-gcm'
const SHORTEST_KEY = 32
const [SALT_END, NONCE_END, TAG_END] = [16, 28, 44]

/** JSON of that type, encrypted, in base 64. */
export type Sealed<T> = string & { readonly of?: T }

/** Encrypts what a request sent before it goes to Kafka, which keeps it for days and shows it to other readers. */
export class Seal {
  readonly #secrets: readonly string[]
  /** Each process derives a key of its own, since a busy fleet would use up the random nonces of a shared one. */
  readonly #salt = randomBytes(SALT_END)
  readonly #keys = new Map<string, Buffer[]>()

  /** `text` lists secrets with commas between. The first seals, and any opens. */
  constructor(text = '') {
    this.#secrets = text.split(',').map((secret) => secret.trim())
    if (this.#secrets.every(({ length }) => length >= SHORTEST_KEY)) return
    throw new InputError(
      'fleet-key',
      `${KEY_VARIABLE} is unset, or shorter than ${SHORTEST_KEY} characters`,
      'Make one with "openssl rand -hex 32", and give the same to every gateway and worker. A comma separates two keys.',
    )
  }

  close<T>(data: T): Sealed<T> {
    const nonce = randomBytes(NONCE_END - SALT_END)
    const cipher = createCipheriv(CIPHER, this.#keysFor(this.#salt)[0]!, nonce)
    const text = [cipher.update(JSON.stringify(data)), cipher.final()]
    return Buffer.concat([this.#salt, nonce, cipher.getAuthTag(), ...text]).toString('base64')
  }

  /** Undefined if it was sealed with another key, or changed since. */
  open<T>(sealed: Sealed<T>): T | undefined {
    const bytes = Buffer.from(sealed, 'base64')
    for (const key of this.#keysFor(bytes.subarray(0, SALT_END))) {
      const text = orNothing(() => {
        const decipher = createDecipheriv(CIPHER, key, bytes.subarray(SALT_END, NONCE_END), {
          authTagLength: TAG_END - NONCE_END,
        }).setAuthTag(bytes.subarray(NONCE_END, TAG_END))
        return Buffer.concat([decipher.update(bytes.subarray(TAG_END)), decipher.final()])
      })
      if (text) return JSON.parse(text.toString()) as T
    }
    return undefined
  }

  /** A name for the text under each secret, from which it cannot be guessed. */
  names(text: string): string[] {
    return this.#secrets.map((secret) => createHmac('sha256', secret).update(text).digest('hex'))
  }

  #keysFor(salt: Buffer): Buffer[] {
    const id = salt.toString('hex')
    if (this.#keys.size > 10_000) this.#keys.clear()
    const derive = (secret: string): Buffer =>
      Buffer.from(hkdfSync('sha256', secret, salt, 'readback fleet', 32))
    if (!this.#keys.has(id)) this.#keys.set(id, this.#secrets.map(derive))
    return this.#keys.get(id)!
  }
}
