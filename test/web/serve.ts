import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { onTestFinished } from 'vitest'
import { binary } from '../support/cli.js'

/** Runs a command that serves a page until Ctrl-C. `stop` gives its exit code. */
export async function serve(args, cwd, env = {}) {
  const child = spawn(process.execPath, [binary, ...args], { cwd, env: { ...process.env, ...env } })
  const closed = once(child, 'close')
  onTestFinished(() => void child.kill('SIGKILL'))
  let output = ''
  await new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.setEncoding('utf8').on('data', (text) => /^Page: \S+\n/m.test((output += text)) && resolve())
    void closed.then(() => reject(new Error(`it served no page: ${output}`)))
  })
  return {
    link: /^Page: (\S+)/m.exec(output)[1],
    proxy: /Listening on (\S+),/.exec(output)?.[1],
    output: () => output,
    async stop() {
      child.kill('SIGINT')
      return (await closed)[0]
    },
  }
}
