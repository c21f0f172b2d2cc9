// Scripted agents under the guard, on real apps and through the MCP gateway. See docs/results.md.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { Argument, Command } from 'commander'
import { updateResults } from '../results-page.js'
import { stopAppsOnSignal } from './app.js'
import { AGENTS, runAgent } from './guard/agents.js'
import { withHttpApp } from './guard/http-apps.js'
import { withMcpServer } from './guard/mcp-server.js'
import { bullets, markdownTable } from './markdown.js'

const TARGETS = { gitea: withHttpApp, vendure: withHttpApp, mcp: withMcpServer }

const command = new Command('npm run trial:guard --')
  .addArgument(new Argument('[targets...]', 'all, if none is named').choices(Object.keys(TARGETS)))
  .option('--keep <dir>', 'keep the projects and reports here')
  .option('--docs', 'replace the figures in docs/results.md')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
const { keep, docs } = command.opts()
const root = keep ? resolve(keep) : mkdtempSync(join(tmpdir(), 'readback-guard-'))
if (!keep) process.on('exit', () => rmSync(root, { recursive: true, force: true }))
stopAppsOnSignal()

const columns = []
const faults = []
for (const name of command.args.length > 0 ? command.args : Object.keys(TARGETS)) {
  const dir = join(root, name)
  mkdirSync(dir, { recursive: true })
  await TARGETS[name](name, dir, async (target) => {
    const cells = []
    for (const agent of Object.keys(AGENTS)) {
      const { exitCode, problem } = await runAgent(agent, target)
      console.error(`${target.name}, ${agent}: exit ${exitCode}${problem ? `; ${problem}` : ''}`)
      cells.push(problem ? `**${exitCode}**` : exitCode)
      if (problem) faults.push(`${target.name}, ${agent}: ${problem}`)
    }
    columns.push({ name: target.name, cells })
  })
}
const rows = Object.keys(AGENTS).map((agent, at) => [agent, ...columns.map(({ cells }) => cells[at])])
const text = [markdownTable(['The agent', ...columns.map(({ name }) => name)], rows), bullets(faults)]
  .filter(Boolean)
  .join('\n\n')
console.log(text)
if (docs) updateResults('guard', text)
process.exitCode = faults.length > 0 ? 1 : 0
