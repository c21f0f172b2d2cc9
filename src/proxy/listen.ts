import { once } from 'node:events'
import type { Server } from 'node:http'
import { type AddressInfo, isIP } from 'node:net'
import { InputError, messageOf } from '../model/errors.js'

/** With Node's 511, a burst of new clients would wait for seconds on the kernel's retries. */
const BACKLOG = 4096

/** Gives the server's address. `flag` is the one that names its port. Throws `InputError`. */
export async function listen(server: Server, host: string, port: number, flag = '--listen'): Promise<string> {
  if (!isIP(host)) {
    throw new InputError('bad-listen', `${host} is no IP address`, "Give --bind one of this machine's.")
  }
  try {
    await once(server.listen({ port, host, backlog: BACKLOG }), 'listening')
  } catch (error) {
    const taken = (error as NodeJS.ErrnoException).code === 'EADDRINUSE'
    const problem = taken ? `port ${port} is in use` : `cannot listen: ${messageOf(error)}`
    const hint = taken ? `Choose another with ${flag}.` : `Check ${flag} and --bind.`
    throw new InputError(taken ? 'port-taken' : 'bad-listen', problem, hint)
  }
  return `http://${host.includes(':') ? `[${host}]` : host}:${(server.address() as AddressInfo).port}`
}
