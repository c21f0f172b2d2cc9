import { InputError, messageOf } from '../model/errors.js'
import { sweepPrivateDirs } from '../files/private-dir.js'
import { EXIT } from './command.js'
import { dispatch } from './dispatch.js'
import { Interruption } from './interruption.js'
import { flushStreams, guardStreams } from './standard-streams.js'

const argv = process.argv.slice(2)
const split = argv.includes('--') ? argv.indexOf('--') : argv.length
const words = argv.slice(0, split)
const INTERRUPTED = {
  code: 'interrupted',
  message: 'interrupted',
  hint: 'There is no verdict. A write that had started may have landed.',
}
const interruption = new Interruption(sayInterrupted)
let exiting = false

guardStreams()
sweepPrivateDirs()
// Node's own code for a crash is 1, which here means REFUTED.
process.on('uncaughtException', (error) => void fail(error))
process.on('beforeExit', () => void fail(new Error('the command stopped before it had an answer')))

dispatch(words, argv.slice(split + 1), interruption).then(exit, fail)

/** The process exits straight after, so nothing here may wait. */
function sayInterrupted(): void {
  if (exiting) return
  // A line of progress may be showing.
  if (process.stderr.isTTY) process.stderr.write('\n')
  process.stderr.write(`readback: ${INTERRUPTED.message}\n${INTERRUPTED.hint}\n`)
  if (words.includes('--json')) process.stdout.write(`${JSON.stringify({ error: INTERRUPTED }, null, 2)}\n`)
}

async function fail(error: unknown): Promise<void> {
  if (exiting) return
  exiting = true
  const { exitCode, ...problem } = describe(error)
  try {
    const { printable, printableLines } = await import('../render/terminal.js')
    process.stderr.write(`readback: ${printable(problem.message)}\n${printable(problem.hint)}\n`)
    if (process.env.READBACK_DEBUG) console.error(error)
    if (words.includes('--json'))
      process.stdout.write(`${printableLines(JSON.stringify({ error: problem }, null, 2))}\n`)
  } finally {
    await flushAndExit(exitCode)
  }
}

interface Problem {
  readonly exitCode: number
  readonly code: string
  readonly message: string
  readonly hint: string
}

function describe(error: unknown): Problem {
  if (error instanceof InputError) {
    const { code, message, hint, place } = error
    return { exitCode: EXIT.refused, code, message, hint, ...place }
  }
  if (interruption.exitCode) return { exitCode: interruption.exitCode, ...INTERRUPTED }
  return {
    exitCode: EXIT.indeterminate,
    code: 'internal-error',
    message: `internal error: ${messageOf(error)}`,
    hint: 'There is no verdict. This is a bug in readback; READBACK_DEBUG=1 shows where.',
  }
}

async function exit(code: number): Promise<void> {
  if (exiting) return
  exiting = true
  await flushAndExit(code)
}

async function flushAndExit(code: number): Promise<never> {
  process.exitCode = code
  await interruption.awaitTwin()
  const failure = await flushStreams()
  if (!failure) process.exit(code)
  process.stderr.write(`readback: stdout is cut short: ${failure.message}\nFree some space.\n`)
  await flushStreams()
  process.exit(code === EXIT.ok ? EXIT.refused : code)
}
