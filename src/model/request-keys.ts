// The names under which a client tells a new request from a repeat of an earlier one.
import { WORDPRESS_NONCE, wordsOf } from './secret-names.js'
import { itemsOf, type Param } from './value.js'

const KEY_HEADER = new RegExp(
  [
    'idempoten(cy|ce|t[-_])|^(paypal|repeatability)-request-id$',
    // A webhook's sender keeps these when it delivers again. Other such names may stand for the subscription.
    '^(webhook|svix|x-shopify-webhook)-id$|^x-(github|gitea|gogs|forgejo)-delivery$|webhook-delivery-id$',
  ].join('|'),
)
const KEY_FIELD = /(^| )idempoten\w+ (key|token|id)$/
const NONCE_FIELD = /(^|[.[])(nonce|client_?(request_?)?token|\w*deduplication_?id)\]?$/i

/** Whether the header is an idempotency key: the same for each try of a write, and new for each write. */
export function isIdempotencyHeader(name: string): boolean {
  return KEY_HEADER.test(name)
}

export function isIdempotencyField(name: string): boolean {
  return /idempoten/i.test(name) && KEY_FIELD.test(wordsOf(name).join(' '))
}

/** Some clients keep such an id for each try, and others make a new one. */
export function isRequestIdHeader(name: string): boolean {
  return /request-?id$/.test(name) && !isIdempotencyHeader(name)
}

/** A field that is new for each write, though in some apps it lasts for a session. WordPress's only guards a form. */
export function isNonceField(name: string, value: Param): boolean {
  return (
    NONCE_FIELD.test(name) &&
    !itemsOf(value).some((item) => typeof item === 'string' && WORDPRESS_NONCE.test(item))
  )
}
