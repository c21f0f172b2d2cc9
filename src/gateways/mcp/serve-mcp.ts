import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { z } from 'zod'
import { usesActor } from '../../contract/inputs.js'
import { packageVersion } from '../../files/package-files.js'
import { agentWrite, type AgentWriteRequest } from './agent-write.js'
import type { Catalogue } from './load-catalogue.js'
import { OpenChecks, type OpenChecksOptions } from './open-checks.js'
import { contractData, reply, verdictData } from './replies.js'

export interface McpOptions extends OpenChecksOptions {
  readonly catalogue: Catalogue
  /** If set, the agent cannot name an actor. */
  readonly actor?: string
  readonly signal: AbortSignal
}

const INSTRUCTIONS =
  'readback checks, in the system of record, that a write of yours landed exactly once and that nothing else ' +
  'moved. For each write: call open_check, make the write with your other tools, then call get_verdict. ' +
  'Only CONFIRMED is success. After any other verdict the write may have landed: report it, and do not repeat it.'

/** Serves over stdin and stdout, until the client leaves or `signal` aborts. */
export async function serveMcp(options: McpOptions): Promise<void> {
  const server = new McpServer(
    { name: 'readback', version: packageVersion() },
    { instructions: INSTRUCTIONS },
  )
  const checks = new OpenChecks(options)
  registerTools(server, checks, options)
  const ended = new Promise<void>((resolve) => {
    server.server.onclose = resolve
    process.stdin.once('end', resolve).once('close', resolve)
    options.signal.addEventListener('abort', () => resolve())
    if (options.signal.aborted) resolve()
  })
  await server.connect(new StdioServerTransport())
  await ended
  await server.close()
  await checks.close()
}

function registerTools(
  server: McpServer,
  checks: OpenChecks,
  { catalogue, actor, onProblem }: McpOptions,
): void {
  server.registerTool(
    'list_contracts',
    {
      description:
        'List the kinds of write that can be checked, each with what it does and the params that it takes.',
      annotations: { readOnlyHint: true },
    },
    () =>
      reply(() => {
        const contracts = [...catalogue].map(([name, contract]) => ({
          ...contractData(name, contract),
          needs_actor: actor === undefined && usesActor(contract),
        }))
        return { contracts }
      }, onProblem),
  )

  const opening = z.strictObject({
    contract: z.string().describe('A name from list_contracts.'),
    params: z
      .record(z.string(), z.unknown())
      .optional()
      .describe('The values that you intend to write, by param. Send long numbers as text.'),
  })
  const actorId = z.union([z.string().min(1), z.int()]).describe('The id of the user who makes the write.')
  server.registerTool(
    'open_check',
    {
      description:
        'Call this BEFORE the write. It notes what the records hold, and fixes the params for good.',
      inputSchema: actor === undefined ? opening.extend({ actor: actorId.optional() }) : opening,
      annotations: { destructiveHint: false },
    },
    (request: AgentWriteRequest) =>
      reply(async () => {
        const write = agentWrite(catalogue, { ...request, actor: actor ?? request.actor })
        const unchecked = write.contract.accounts.notStored.filter((name) =>
          Object.hasOwn(write.params, name),
        )
        const { id, expiresInS } = await checks.open(write)
        return { check_id: id, expires_in_s: expiresInS, unchecked_params: unchecked }
      }, onProblem),
  )

  server.registerTool(
    'get_verdict',
    {
      description:
        'Call this AFTER the write, even one that seemed to fail. It ends the check, and answers ' +
        'CONFIRMED, REFUTED or INDETERMINATE, with reasons. If the call times out, make it again.',
      inputSchema: z.strictObject({ check_id: z.string().describe('The id from open_check.') }),
      annotations: { destructiveHint: false },
    },
    ({ check_id: id }, { signal }) =>
      reply(async () => verdictData(id, await checks.verdict(id, signal)), onProblem),
  )
}
