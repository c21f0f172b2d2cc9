import { holdsMask, holdsSentMasks } from '../../model/mask.js'
import type { SentRequest } from '../../model/request.js'
import { itemsOf, type Param, textOf, type Value } from '../../model/value.js'
import { isCredential } from '../../model/secret-names.js'
import { isCsrfToken } from '../../model/sign-in-fields.js'

export interface SentField {
  readonly from: 'body' | 'query' | 'header'
  readonly name: string
  readonly value: Param
}

/** Text that is equal for two params that a person would type alike. */
export function spelling(param: Param | undefined): string {
  if (param === undefined) return ''
  return JSON.stringify(itemsOf(param).map((value) => (value === null ? null : textOf(value))))
}

/** A credential that the save stored is a param like any other. */
export function isSecret(name: string, param: Param): boolean {
  return (
    isCsrfToken(name, param) ||
    itemsOf(param).some(
      (value) =>
        typeof value === 'string' &&
        !holdsSentMasks(value) &&
        (holdsMask(value) || isCredential(name, value)),
    )
  )
}

export function allFields({ body, query }: SentRequest): SentField[] {
  return [
    ...Object.entries(body).map(([name, value]) => ({ from: 'body' as const, name, value })),
    ...Object.entries(query).map(([name, value]) => ({ from: 'query' as const, name, value })),
  ]
}

/** Short and with no space, as a key or a code is. */
export function isIdentifier(text: string): boolean {
  return /^\S{1,64}$/.test(text)
}

/** A number, or a code with a digit in it, as against a word of a route such as `orders` or `v2`. */
export function looksLikeId(text: string): boolean {
  return /\d/.test(text) && !/^(v\d+(\.\d+)?|r\d|dstu\d|stu\d|oauth2)$/i.test(text)
}

/** A word, a flag or a number, as a list of choices gives. */
export function isChoice(value: Value): boolean {
  return value !== null && /^(-?[\d.]{1,6}|[\p{L}_-]{0,24})$/u.test(textOf(value))
}
