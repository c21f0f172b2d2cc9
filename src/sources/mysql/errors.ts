import { UnreadableError } from '../../model/errors.js'
import { type Causes, CONNECTION_LOST, codeOf, noRight, REPLACED, unreadable } from '../server/failure.js'
import { LOCK_SECONDS } from '../server/limits.js'

/** Failures of one statement. Any other, such as a deadlock, may have ended the transaction. */
const HARMLESS: Causes = {
  ER_BAD_DB_ERROR: 'the database does not exist',
  ER_BAD_FIELD_ERROR: 'a column does not exist',
  ER_COLUMNACCESS_DENIED_ERROR: noRight('the account lacks SELECT on a column'),
  ER_DBACCESS_DENIED_ERROR: noRight('the account has no rights on the database'),
  ER_LOCK_WAIT_TIMEOUT: `another session held a lock for more than ${LOCK_SECONDS} s`,
  ER_NO_SUCH_TABLE: 'a table does not exist',
  ER_SPECIFIC_ACCESS_DENIED_ERROR: noRight('the account lacks a privilege'),
  ER_TABLE_DEF_CHANGED: REPLACED,
  ER_TABLEACCESS_DENIED_ERROR: noRight('the account lacks SELECT on the table'),
}

const CAUSES: Causes = {
  ...HARMLESS,
  ER_ACCESS_DENIED_ERROR: 'the server refused the account or its password',
  ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION: 'the query tries to write',
  ER_CON_COUNT_ERROR: 'the server has too many connections',
  ER_SOURCE_FATAL_ERROR_READING_BINLOG: 'the binlog was purged or is damaged',
  ER_PARSE_ERROR: 'the query has a syntax error, or is more than one statement',
  ER_QUERY_TIMEOUT: 'the statement timed out',
  HANDSHAKE_NO_SSL_SUPPORT: 'the server does not offer TLS',
  HANDSHAKE_SSL_ERROR: "TLS failed: the server's certificate may not be trusted, or be another host's",
  PROTOCOL_CONNECTION_LOST: CONNECTION_LOST,
  PUBLIC_KEY_RETRIEVAL_NOT_ALLOWED:
    'the account needs TLS: add ?ssl-mode=VERIFY_IDENTITY to the URL, or on a trusted network ?allowPublicKeyRetrieval=true',
}

const MARIADB_STATEMENT_TIMEOUT = 1969

export function isHarmless(error: unknown): boolean {
  return Object.hasOwn(HARMLESS, codeOf(error) ?? '')
}

export function explain(error: unknown): UnreadableError {
  // The driver knows MySQL's error numbers only.
  if (error instanceof Error && 'errno' in error && error.errno === MARIADB_STATEMENT_TIMEOUT) {
    return new UnreadableError('the statement timed out')
  }
  return unreadable(error, CAUSES)
}
