// The faults that any Django app can have, in the framework's own table of users.
import * as fault from './sql-faults.js'

export const USER_FAULTS = {
  "another user's bookkeeping": fault.update('auth_user', fault.otherUserRow, () => ({
    last_login: new Date().toISOString().replace('T', ' ').replace('Z', '000'),
  })),
  'own privileges': fault.update('auth_user', fault.actorRow, { is_superuser: 0 }),
}
