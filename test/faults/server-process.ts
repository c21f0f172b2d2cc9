import { spawn } from 'node:child_process'
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { ownServer } from '../support/servers.js'
import { until } from './campaign.js'

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8')
  } catch {
    return ''
  }
}

const parentOf = (pid) => Number(/^PPid:\s+(\d+)/m.exec(procFile(pid, 'status'))?.[1])

/** A server of the test's own, which can be killed with all its processes and started again on its files. */
export async function crashableServer(engine) {
  const server = await ownServer(engine)
  let { pid } = server
  const [program, ...words] = procFile(pid, 'cmdline').slice(0, -1).split('\0')
  const { uid, gid } = statSync(join(server.dir, 'data'))
  return {
    url: server.url,
    async kill() {
      // Stopped first, so that it starts no process after they are listed.
      process.kill(pid, 'SIGSTOP')
      const children = readdirSync('/proc').filter((name) => /^\d+$/.test(name) && parentOf(name) === pid)
      const all = [...children.map(Number), pid]
      for (const one of all) process.kill(one, 'SIGKILL')
      await until(() =>
        all.every(
          (one) => procFile(one, 'cmdline') === '' && !/^Threads:\s+(?!1$)/m.test(procFile(one, 'status')),
        ),
      )
    },
    async restart({ connect }) {
      // PostgreSQL and MySQL take a killed server that nobody has reaped for a live one.
      for (const lock of ['postmaster.pid', 'socket.lock'])
        rmSync(join(server.dir, 'data', lock), { force: true })
      const again = words.filter((word) => !word.startsWith('--init-file'))
      pid = spawn(program, again, { cwd: '/', stdio: 'ignore', uid, gid }).pid
      writeFileSync(join(server.dir, 'pid'), `${pid}`)
      await until(() =>
        connect().then(
          ({ close }) => close().then(() => true),
          () => sleep(50),
        ),
      )
    },
  }
}
