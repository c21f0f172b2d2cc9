import type { Definition } from '../source.js'
import type { MysqlConnection } from './connection.js'
import { ifAllowed } from './server-state.js'

// Each server answers one of these. It gives a digest, so that no password's hash leaves the server.
// MariaDB keeps an account's server-wide rights in the same document, and those are compared as grants.
const LOGINS = [
  `SELECT user, host, sha2(json_remove(priv, '$.access', '$.version_id'), 256) FROM mysql.global_priv`,
  `SELECT user, host, sha2(json_array(plugin, authentication_string, account_locked, password_expired, password_lifetime,
    ssl_type, max_questions, max_updates, max_connections, max_user_connections), 256) FROM mysql.user`,
]

/** How each of these accounts logs in: its password, its lock and its limits. They are spelled `'user'@'host'`. */
export async function readAccounts(
  connection: MysqlConnection,
  names: ReadonlySet<string>,
): Promise<Definition[]> {
  for (const query of LOGINS) {
    const rows = await ifAllowed(connection, query)
    if (!rows) continue
    return rows.flatMap(([user, host, digest]): Definition[] => {
      const name = `'${user}'@'${host}'`
      return names.has(name) ? [{ object: 'account', name, text: digest ?? '', isAspect: true }] : []
    })
  }
  return []
}
