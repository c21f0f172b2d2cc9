// DSSE (https://github.com/secure-systems-lab/dsse) signs a payload's bytes together with its type.
import { createPublicKey, type KeyObject, sign, verify } from 'node:crypto'
import { z } from 'zod'
import { sha256 } from '../model/digest.js'
import { orNothing } from '../model/or-nothing.js'

const PAYLOAD_TYPE = 'application/vnd.readback.receipt+json'

const envelopeSchema = z.object({ payload: z.string(), signatures: z.array(z.object({ sig: z.string() })) })

export function keyId(key: KeyObject): string {
  const publicKey = key.type === 'private' ? createPublicKey(key) : key
  return `sha256:${sha256(publicKey.export({ type: 'spki', format: 'der' }))}`
}

/** One line. Without a key the envelope has no signature, and proves nothing. */
export function seal(payload: Buffer, key: KeyObject | undefined): string {
  return envelope(payload, key && { key, signature: sign(null, signedBytes(payload), key) })
}

/** The payload, or what is wrong with the envelope. */
export function unseal(line: string, key: KeyObject): Buffer | string {
  const found = envelopeSchema.safeParse(orNothing(() => JSON.parse(line) as unknown)).data
  if (!found) return 'is no DSSE envelope'
  if (found.signatures.length === 0) return 'is not signed'
  const payload = Buffer.from(found.payload, 'base64')
  const signature = Buffer.from(found.signatures[0]!.sig, 'base64')
  if (!verify(null, signedBytes(payload), key, signature)) return 'was changed, or signed with another key'
  // Base64 and JSON can each spell one value in several ways, and no signature covers the key's id.
  return envelope(payload, { key, signature }) === line ? payload : 'was changed after it was signed'
}

function envelope(payload: Buffer, by: { key: KeyObject; signature: Buffer } | undefined): string {
  const signatures = by ? [{ keyid: keyId(by.key), sig: by.signature.toString('base64') }] : []
  return JSON.stringify({ payloadType: PAYLOAD_TYPE, payload: payload.toString('base64'), signatures })
}

function signedBytes(payload: Buffer): Buffer {
  return Buffer.concat([
    Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `),
    payload,
  ])
}
