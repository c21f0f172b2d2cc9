import { writeAtomic } from '../files/write-atomic.js'
import type { CheckFile } from '../kinds/check-file.js'
import { unknownKind } from '../kinds/load-kinds.js'
import type { Project } from '../kinds/project.js'
import { sha256 } from '../model/digest.js'
import { InputError } from '../model/errors.js'
import { dropExample, type Example, examplesOf, kindNames } from './examples.js'
import { changeFindings } from './findings.js'
import { inPlainWords } from './plain-words.js'
import { exclusively } from './private-files.js'
import { candidateOf, isBehind, proofOf, proposalFile, proposeKind, stampedAsProved } from './proposals.js'
import { untiedIn } from './untied.js'
import { withKey } from './yaml-keys.js'

/** `accept` loosens this check, `bookkeeping` every check, `forget` drops examples, and `teach` changes nothing. */
export type AnswerId = 'accept' | 'bookkeeping' | 'forget' | 'teach'

export interface Question {
  /** It changes with the question's text, so that an answer cannot land on another question. */
  readonly id: string
  readonly text: string
  readonly answers: readonly { readonly id: AnswerId; readonly label: string }[]
}

const FAILS = /^the save of recording (\d+) does not pass/
const TEACH = { id: 'teach', label: 'It matters. I will show more examples.' } as const

export function questionsOf(check: CheckFile): Question[] {
  const open = check.questions.filter(({ isAccepted }) => !isAccepted)
  // An example fails because of its untied rows, so that question settles both.
  const hasUntied = open.some(({ text }) => untiedIn(text))
  return open
    .filter(({ text }) => !(hasUntied && FAILS.test(text)))
    .map(({ name, text }) => ({ id: idOf(text), ...asked(name, text) }))
}

function idOf(text: string): string {
  return sha256(text).slice(0, 8)
}

export function asked(name: string, text: string): Omit<Question, 'id'> {
  const untied = untiedIn(text)
  const forget = { id: 'forget', label: 'Something else was going on. Forget those examples.' } as const
  if (untied) {
    const {
      move: { table, change },
      seen,
      of: all,
    } = untied
    const bookkeeping = {
      id: 'bookkeeping',
      label: `That is the app's own bookkeeping. ${change === 'removed' ? `Let anything happen in ${table}` : 'Let it pass'} with any write.`,
    } as const
    return {
      text: `In ${seen} of ${all} examples, rows of ${table} were ${change}, and nothing ties them to the save. What are they?`,
      answers: [
        bookkeeping,
        ...(seen === all ? [] : [forget]),
        { id: 'accept', label: 'That should not happen. Stop a write that does it.' },
        TEACH,
      ],
    }
  }
  const answers = (label: string): Question['answers'] => [{ id: 'accept', label }, TEACH]
  if (text.startsWith('nothing that was sent or stored explains'))
    return {
      text: `Nothing that was sent or stored explains ${name}. May it hold any value?`,
      answers: answers('Yes, any value is right. Do not check it.'),
    }
  if (name.startsWith('sent.'))
    return {
      text: `The request sends ${name.slice('sent.'.length)}, and no column was seen to hold it. Should the app store it?`,
      answers: answers('No, it is not stored. Do not check it.'),
    }
  const sentence = `${inPlainWords(text).replace(/^./, (letter) => letter.toUpperCase())}.`
  return {
    text: sentence,
    answers: [...(FAILS.test(text) ? [forget] : []), ...answers('I accept that. Every result will say so.')],
  }
}

/** An answer that changes the examples or the shared rules takes a new inference, and so some seconds. */
export async function answerQuestion(
  project: Project,
  kind: string,
  questionId: string,
  answerId: string,
): Promise<void> {
  const find = async () => {
    const check = await candidateOf(project, kind)
    if (!check) throw await unknownKind(project, kind)
    const question = check.questions.find(({ text, isAccepted }) => !isAccepted && idOf(text) === questionId)
    if (question) return { check, question }
    throw new InputError(
      'unknown-question',
      `${kind} has no such open question`,
      'Look at its questions again: a new example may have changed them.',
    )
  }
  const { check, question } = await find()
  const offered = asked(question.name, question.text).answers.map(({ id }) => id)
  const answer = offered.find((id) => id === answerId)
  if (!answer)
    throw new InputError(
      'unknown-answer',
      'that is no answer to this question',
      `Pick one of ${offered.join(', ')}.`,
    )
  if (answer === 'teach') return
  if (answer === 'accept') {
    return exclusively(project, async () => {
      const { check: latest, question: own } = await find()
      const names = latest.questions.filter((one) => one.isAccepted || one === own).map(({ name }) => name)
      const text = withKey(latest.text, 'accepted', names)
      const file =
        latest === (await project.check(kind)) ? await project.checkPath(kind) : proposalFile(project, kind)
      await writeAtomic(file, latest.isProved ? stampedAsProved(text, file, latest) : text)
    })
  }
  const move = untiedIn(question.text)?.move
  if (move && answer === 'bookkeeping') {
    if (move.change === 'removed') await requireUnwritten(project, move.table, check)
    await changeFindings(project, (findings) => [...findings, { bookkeeping: move, isAnswer: true }])
  } else {
    const odd = (await proofOf(project, check))?.used[Number(FAILS.exec(question.text)?.[1]) - 1]
    const isOdd = ({ id, traits }: Example): boolean =>
      id === odd || traits.moves.includes(`${move?.change} ${move?.table}`)
    const examples = await examplesOf(project, kind)
    if (examples.every(isOdd))
      throw new InputError(
        'no-examples',
        'no example would be left',
        'Show another save first, while nothing else is going on.',
      )
    for (const example of examples.filter(isOdd)) await dropExample(project, example)
  }
  for (const name of await kindNames(project))
    if (await isBehind(project, name)) await proposeKind(project, name)
}

/** A table whose rows may go is not read at all, so a check that writes it would be blind there. */
async function requireUnwritten(project: Project, table: string, own: CheckFile): Promise<void> {
  for (const name of await project.checkNames()) {
    const check = name === own.name ? own : await project.check(name)
    if (!check || !Object.hasOwn(check.taughtOn, table)) continue
    throw new InputError(
      'unknown-answer',
      `${table} cannot be left out as bookkeeping, since ${name} writes it`,
      'Pick another answer, or give this check a related rule for the removed rows.',
    )
  }
}
