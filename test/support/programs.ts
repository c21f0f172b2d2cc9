import { execFile } from 'node:child_process'

/** Runs a program without blocking, and never rejects: `output` is stdout and stderr together. */
export function runProgram(file, args, { cwd, env = {} } = {}) {
  return new Promise((resolve) => {
    const options = { cwd, env: { ...process.env, ...env }, maxBuffer: 2 ** 26 }
    execFile(file, args, options, (error, stdout, stderr) =>
      resolve({ code: error ? (error.code ?? error.signal) : 0, stdout, output: stdout + stderr }),
    )
  })
}
