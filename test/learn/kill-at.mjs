// Preloaded into the command: sends it a real signal just before its Nth change to a file.
import fs from 'node:fs'

const { KILL_AT, KILL_CALLS = 'writeFileSync,renameSync,rmSync', KILL_SIGNAL = 'SIGKILL' } = process.env
let calls = 0
for (const name of KILL_CALLS.split(',')) {
  const real = fs[name]
  fs[name] = (...args) => {
    if (++calls === Number(KILL_AT)) process.kill(process.pid, KILL_SIGNAL)
    return real(...args)
  }
}
