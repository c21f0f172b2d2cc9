// The three ways in which a user has readback check a write. Each gives `{ result, repairs }`.
import { execFile } from 'node:child_process'
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { perform, program } from './perform.js'
import { USER_IDS } from './writes.js'

const inProject = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url))
const contractFile = (kind) => inProject(`examples/gitea/${kind}.yaml`)
const EXIT_CODES = { CONFIRMED: 0, REFUTED: 1, INDETERMINATE: 3 }

/** A folder for one run of the binary, and a function that runs `verify-run` there with more flags. */
function command({ app, kind, params, user }) {
  const cwd = mkdtempSync(join(app.dir, 'run-'))
  writeFileSync(join(cwd, 'params.json'), JSON.stringify(params))
  const flags = ['--verify', contractFile(kind), '--params', 'params.json', '--actor', `${USER_IDS[user]}`]
  const options = { cwd, env: { ...process.env, GITEA_DB: app.dbUrl } }
  const run = (...more) =>
    new Promise((resolve) => {
      const args = [inProject('bin/readback.js'), 'verify-run', ...flags, '--json', ...more]
      execFile(process.execPath, args, options, (error, stdout, stderr) =>
        resolve({ code: error ? error.code : 0, stdout, stderr }),
      )
    })
  return { cwd, run }
}

function resultOf({ code, stdout, stderr }) {
  const result = stdout ? JSON.parse(stdout) : {}
  if (code !== EXIT_CODES[result.verdict])
    throw new Error(`verify-run exited with ${code}: ${stdout}${stderr}`)
  return result
}

export const ways = {
  async library(job) {
    const { loadContract, verify } = await import('../../../dist/index.js')
    const contract = await loadContract(contractFile(job.kind), { env: { GITEA_DB: job.app.dbUrl } })
    let write
    const result = await verify(contract, { params: job.params, actor: `${USER_IDS[job.user]}` }, () => {
      write = perform(job)
      return write
    })
    if (!write) throw new Error(`The write was not started: ${result.reasons.join(' ')}`)
    // readback judges a write that threw; the trial must not count it.
    return { result, repairs: await write }
  },

  async 'verify-run -- COMMAND'(job) {
    const { cwd, run } = command(job)
    writeFileSync(join(cwd, 'job.json'), JSON.stringify(job))
    const output = await run('--', process.execPath, program, 'job.json', 'repairs.json')
    const result = resultOf(output)
    try {
      return { result, repairs: JSON.parse(readFileSync(join(cwd, 'repairs.json'), 'utf8')) }
    } catch (cause) {
      throw new Error(`The write failed: ${output.stderr}`, { cause })
    }
  },

  async 'verify-run in two steps'(job) {
    const { run } = command(job)
    const captured = await run('--capture-baseline', 'baseline')
    if (captured.code !== 0) throw new Error(`No baseline: ${captured.stdout}${captured.stderr}`)
    const repairs = await perform(job)
    return { result: resultOf(await run('--baseline', 'baseline')), repairs }
  },
}
