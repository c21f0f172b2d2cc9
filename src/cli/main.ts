import { InputError, messageOf } from '../model/errors.js'
import { sweepPrivateDirs } from '../files/private-dir.js'
import { EXIT } from './command.js'
import { dispatch } from './dispatch.js'
import { flushStreams, guardStreams } from './standard-streams.js'

const SIGNAL_EXITS = { SIGHUP: 129, SIGINT: 130, SIGTERM: 143 } as const

const argv = process.argv.slice(2)
const split = argv.includes('--') ? argv.indexOf('--') : argv.length
const words = argv.slice(0, split)
const interruption = new AbortController()
let interrupted: { readonly code: number; readonly at: number } | undefined
let exiting = false

for (const [signal, code] of Object.entries(SIGNAL_EXITS)) {
  process.on(signal, () => {
    // A second Ctrl-C gives up on cleaning. Under npx, one key press arrives twice.
    if (interrupted && Date.now() - interrupted.at > 500) process.exit(code)
    interrupted ??= { code, at: Date.now() }
    interruption.abort()
  })
}
guardStreams()
sweepPrivateDirs()
// Node's own code for a crash is 1, which here means REFUTED.
process.on('uncaughtException', (error) => void fail(error))
process.on('beforeExit', () => void fail(new Error('the command stopped before it had an answer')))

dispatch(words, argv.slice(split + 1), interruption.signal).then(exit, fail)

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
  if (interrupted) {
    const hint = 'There is no verdict. A write that had started may have landed.'
    return { exitCode: interrupted.code, code: 'interrupted', message: 'interrupted', hint }
  }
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
  const failure = await flushStreams()
  if (!failure) process.exit(code)
  process.stderr.write(`readback: stdout is cut short: ${failure.message}\nFree some space.\n`)
  await flushStreams()
  process.exit(code === EXIT.ok ? EXIT.refused : code)
}
