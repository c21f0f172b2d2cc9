import { type ChildProcess, spawn } from 'node:child_process'
import { join } from 'node:path'
import { isatty } from 'node:tty'
import { PRIVATE, writeAtomic } from '../../files/write-atomic.js'
import { InputError, messageOf } from '../../model/errors.js'
import { jsonOf } from '../../model/json.js'
import type { Params } from '../../model/value.js'
import type { CommandEnd } from '../../monitor/check-summary.js'
import { type PrivateDir, privateDir } from '../../files/private-dir.js'
import { ProcessTree } from './process-tree.js'

export interface CommandOptions {
  /** Given to the command as a private JSON file, named by `READBACK_PARAMS`. */
  readonly params?: Params
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>
  /** Sends the command's stdout to stderr. */
  readonly stdoutToStderr?: boolean
  readonly timeoutS?: number
  /** Stops the command, and rejects. */
  readonly signal?: AbortSignal
}

/** The time between SIGTERM and SIGKILL. */
const GRACE_MS = 2000

/** Runs a program, with no shell, and says how it ended. One that cannot be started is an `InputError`. */
export async function runCommand(argv: readonly string[], options: CommandOptions = {}): Promise<CommandEnd> {
  if (!options.params) return run(argv, options)
  const folder = paramsFolder()
  try {
    const file = join(folder.path, 'params.json')
    const members = Object.entries(options.params).map(
      ([name, param]) => `${JSON.stringify(name)}:${jsonOf(param)}`,
    )
    await writeAtomic(file, `{${members.join(',')}}\n`, PRIVATE)
    return await run(argv, { ...options, env: { ...options.env, READBACK_PARAMS: file } })
  } finally {
    folder.remove()
  }
}

function paramsFolder(): PrivateDir {
  try {
    return privateDir()
  } catch (error) {
    throw new InputError('file-unwritable', messageOf(error), 'The command needs one for its params file.')
  }
}

async function run(argv: readonly string[], options: CommandOptions): Promise<CommandEnd> {
  const { signal, timeoutS } = options
  signal?.throwIfAborted()
  // A group of its own keeps the command's orphans within reach, but would take its terminal away.
  const grouped = process.platform !== 'win32' && !isatty(0)
  const { child, exited } = await start(argv, options, grouped)
  const tree = new ProcessTree(child)
  let stopping: Promise<void> | undefined
  let timedOut = false
  const stop = (): void => void (stopping ??= tree.stop(GRACE_MS))
  const expire = (): void => {
    timedOut = true
    stop()
  }
  const timer = timeoutS === undefined ? undefined : setTimeout(expire, 1000 * timeoutS)
  signal?.addEventListener('abort', stop)
  if (signal?.aborted) stop()
  process.once('exit', tree.kill)
  await exited
  clearTimeout(timer)
  signal?.removeEventListener('abort', stop)
  // What is left of a stopped command must not write after the verdict.
  await stopping
  process.off('exit', tree.kill)
  signal?.throwIfAborted()
  return { exitCode: child.exitCode, signal: child.signalCode, timedOut }
}

async function start(
  [program = '', ...args]: readonly string[],
  { env, stdoutToStderr }: CommandOptions,
  detached: boolean,
): Promise<{ child: ChildProcess; exited: Promise<unknown> }> {
  try {
    const stdio = [0, stdoutToStderr ? 2 : 1, 2]
    const child = spawn(program, args, { stdio, detached, env: { ...process.env, ...env } })
    const exited = new Promise((resolve) => child.once('exit', resolve))
    await new Promise((resolve, reject) => child.once('spawn', resolve).on('error', reject))
    return { child, exited }
  } catch (error) {
    const causes: Record<string, string> = {
      ENOENT: 'there is no such program',
      EACCES: 'it is not executable',
    }
    const cause = causes[(error as NodeJS.ErrnoException).code ?? ''] ?? messageOf(error)
    // A whole shell line in one word may hold a password.
    const name = program.replace(/\s.*/s, ' …')
    const hint = "Check the words after --. They are run with no shell; for one, use: -- sh -c '…'"
    throw new InputError('command-not-started', `cannot start "${name}": ${cause}`, hint)
  }
}
