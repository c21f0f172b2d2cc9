import { spawn } from 'node:child_process'
import { once } from 'node:events'
import type { Readable } from 'node:stream'
import { InputError, messageOf } from '../../model/errors.js'
import { settlesWithin } from '../../model/settles-within.js'
import { ProcessTree } from '../command/process-tree.js'
import { readMessage, readResponse } from './read-message.js'
import type { ToolGateway } from './tool-gateway.js'

const NEWLINE = 0x0a
/** How long the server has to end by itself, once its input is closed, and again once it is told to. */
const GRACE_MS = 1000

/** Runs the server, and stands for it on this process's stdin and stdout. It resolves when either side has ended. */
export async function serveStdio(
  [program = '', ...args]: readonly string[],
  gateway: ToolGateway,
  signal: AbortSignal,
): Promise<void> {
  const server = spawn(program, args, { stdio: ['pipe', 'pipe', 'inherit'] })
  await once(server, 'spawn').catch((error: unknown) => {
    const hint = "The words after -- are the MCP server's command. They are run with no shell."
    throw new InputError(
      'command-not-started',
      `cannot start the MCP server: ${(error as NodeJS.ErrnoException).code ?? messageOf(error)}`,
      hint,
    )
  })
  const tree = new ProcessTree(server)
  process.once('exit', tree.kill)
  server.stdin.on('error', () => undefined)
  const asked = new Map<string, (line: Buffer | undefined) => void>()
  let isGone = false

  const fromServer = eachLine(server.stdout, (line) => {
    const id = asked.size > 0 ? readResponse(line.toString())?.id : undefined
    const take = id === undefined ? undefined : asked.get(id)
    if (take && asked.delete(id!)) take(line)
    else process.stdout.write(line)
  }).then(() => {
    isGone = true
    for (const take of asked.values()) take(undefined)
  })
  const exchange = (id: string, line: Buffer | string): Promise<Buffer | undefined> =>
    new Promise((resolve) => {
      if (isGone) return resolve(undefined)
      asked.get(id)?.(undefined)
      asked.set(id, resolve)
      server.stdin.write(line)
    })
  const fromClient = eachLine(process.stdin, (line) => {
    let held: Buffer | undefined
    let isAnswered = false
    // Some servers end a line at a lone carriage return too.
    const hasTwoLines = /\r(?!\n$)/.test(line.toString('latin1'))
    gateway.take(hasTwoLines ? { is: 'unclear', why: 'it has a line break inside' } : readMessage(line), {
      session: '',
      headers: {},
      query: '',
      pass: () => void server.stdin.write(line),
      async ask(id) {
        held = await exchange(id, line)
        if (held && isAnswered) process.stdout.write(held)
        return held?.toString()
      },
      list: async (id, request) => (await exchange(id, `${request}\n`))?.toString(),
      answer(message) {
        isAnswered = message === undefined
        process.stdout.write(message === undefined ? (held ?? '') : `${message}\n`)
      },
    })
  })

  await Promise.race([fromServer, fromClient, signal.aborted || once(signal, 'abort')])
  process.stdin.destroy()
  await gateway.drained()
  server.stdin.end()
  if (!(await settlesWithin(fromServer, GRACE_MS))) await tree.stop(GRACE_MS)
  process.off('exit', tree.kill)
}

/** Each line whole, with its line feed. Node's own reader also ends lines at characters that JSON texts may hold. */
function eachLine(stream: Readable, onLine: (line: Buffer) => void): Promise<void> {
  let begun: Buffer[] = []
  stream.on('data', (chunk: Buffer) => {
    let from = 0
    for (let at = chunk.indexOf(NEWLINE); at >= 0; from = at + 1, at = chunk.indexOf(NEWLINE, from)) {
      const line = Buffer.concat([...begun, chunk.subarray(from, at + 1)])
      begun = []
      if (line.length > 2) onLine(line)
    }
    begun.push(chunk.subarray(from))
  })
  return new Promise((resolve) =>
    stream
      .once('end', resolve)
      .once('close', resolve)
      .on('error', () => resolve()),
  )
}
