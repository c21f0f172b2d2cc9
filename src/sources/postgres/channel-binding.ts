import type pg from 'pg'
import { UnreadableError } from '../../model/errors.js'

/**
 * The driver binds the login to the TLS channel where the server offers that, and otherwise logs in without. This
 * fails the connection instead, before a password is sent. Call it before the driver connects.
 */
export function requireChannelBinding(wire: pg.Connection): void {
  let isBound = false
  const refuse = (): void => {
    const reason =
      'channel_binding=require needs TLS and a SCRAM password, and the server offers no such login'
    wire.stream.destroy()
    wire.emit('error', new UnreadableError(reason))
  }
  wire.on('authenticationCleartextPassword', refuse)
  wire.on('authenticationMD5Password', refuse)
  wire.on('authenticationSASL', ({ mechanisms }: { mechanisms: readonly string[] }) => {
    if (!mechanisms.includes('SCRAM-SHA-256-PLUS')) refuse()
  })
  // The driver checks the server's proof in this message.
  wire.on('authenticationSASLFinal', () => {
    isBound = true
  })
  wire.once('readyForQuery', () => {
    if (!isBound) refuse()
  })
}
