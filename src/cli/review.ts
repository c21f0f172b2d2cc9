import { createInterface } from 'node:readline'
import type { Command } from 'commander'
import type { UnreviewedWrite } from '../analyze/review.js'
import { counted, printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty, usageError } from './flags.js'
import { paint, print } from './output.js'
import { declarePageFlags, type PageFlags, servePage } from './page.js'

type Answer = 'approved' | 'denied' | 'skip' | 'quit'

const ANSWERS: readonly (readonly [RegExp, Answer])[] = [
  [/^y(es)?$/i, 'approved'],
  [/^no?$/i, 'denied'],
  [/^(c|cannot tell|can't tell|\?|s|skip|)$/i, 'skip'],
  [/^q(uit)?$/i, 'quit'],
]
const CHOICES = '[y]es, [n]o, [c]annot tell, [q]uit'

export function declare(command: Command): void {
  declarePageFlags(command, '--page', "review on a page, which shows each write's request and rows")
  command
    .argument('<DIR>', 'the output folder of shadow', nonEmpty)
    .addHelpText('after', `\nAnswers are typed or piped, one to a line: ${CHOICES}.`)
}

export async function run(invocation: Invocation<PageFlags>): Promise<ExitCode> {
  const {
    flags,
    operands: [folder = ''],
    signal,
  } = invocation
  const { openReview } = await import('../analyze/review.js')
  const review = await openReview(folder, signal)
  if (flags.page) return reviewOnPage(folder, invocation)
  const { pending } = review
  if (pending.length === 0) {
    print('No write is waiting for a decision.\n')
    return EXIT.ok
  }
  print(`${counted(pending.length, 'write')} to review. Check each record in the app before you answer.\n`)
  // The terminal keeps its own line editing, and Ctrl-C stays a signal.
  const input = createInterface({ input: process.stdin, terminal: false, crlfDelay: Infinity, signal })
  const lines = input[Symbol.asyncIterator]()
  let recorded = 0
  try {
    for (const [at, write] of pending.entries()) {
      print(`\n${paint.bold(`${at + 1} of ${pending.length}`)}\n${describe(write)}`)
      const answer = await ask(lines)
      if (answer === 'quit' || signal.aborted) break
      if (answer === 'skip') continue
      await review.decide(write, answer)
      recorded++
    }
  } finally {
    input.close()
    print(`\nRecorded ${counted(recorded, 'answer')}; ${pending.length - recorded} left to review.\n`)
  }
  print(`For the report: readback analyze-shadow ${printable(folder)}\n`)
  return EXIT.ok
}

async function reviewOnPage(out: string, invocation: Invocation<PageFlags>): Promise<ExitCode> {
  const { findEvidence, openKeptEvidence } = await import('../evidence/read-evidence.js')
  const evidence = await openKeptEvidence(findEvidence())
  await servePage(invocation, { mode: 'review', evidence, out }).finally(() => evidence.close())
  print(`For the report: readback analyze-shadow ${printable(out)}\n`)
  return EXIT.ok
}

function describe({ time, kind, actor, method, path }: UnreviewedWrite): string {
  const facts = Object.entries({ time, kind, actor, method, path })
  return facts.map(([name, value]) => `  ${name.padEnd(8)}${printable(value ?? 'unknown')}\n`).join('')
}

async function ask(lines: AsyncIterator<string>): Promise<Answer> {
  print('Did the intended record land exactly once, and did nothing else move?\n')
  for (;;) {
    print(`${CHOICES}: `)
    const line = await lines.next()
    if (line.done || !process.stdin.isTTY) print('\n')
    if (line.done) return 'quit'
    const answer = ANSWERS.find(([spelling]) => spelling.test(line.value.trim()))?.[1]
    if (answer) return answer
    // Asking a pipe again would give each later answer to the wrong write.
    if (!process.stdin.isTTY) {
      const problem = `${JSON.stringify(line.value.slice(0, 40))} is no answer`
      throw usageError(problem, `Give one to a line: ${CHOICES}. The answers before it are kept.`)
    }
  }
}
