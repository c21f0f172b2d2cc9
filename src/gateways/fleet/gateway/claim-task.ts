import { randomBytes } from 'node:crypto'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { keepOutOfGit } from '../../../files/keep-out-of-git.js'
import { InputError } from '../../../model/errors.js'
import { settlesWithin } from '../../../model/settles-within.js'
import type { Task } from '../../guard/task.js'
import { type Fleet, TIMING } from '../fleet.js'
import { kafkaProblem } from '../kafka/client.js'
import { Outbox } from '../kafka/outbox.js'
import { TopicReader } from '../kafka/topic-reader.js'
import { parseMessage, SCHEMAS } from '../messages.js'

const FILE = 'guard-id'

interface Claim {
  readonly task: string
  readonly run: string
  readonly guard: string
}

/**
 * Only a guard's journal knows what it has sent, so a task stays with the first output folder that claims it. Kafka
 * orders the claims. Throws `InputError` for any other folder.
 */
export async function claimTask(
  { kafka, seal, tasks: topic }: Fleet,
  task: Task,
  run: string,
  out: string,
): Promise<void> {
  const names = seal.names(task.digest)
  const own: Claim = { task: names[0]!, run, guard: await idIn(out) }
  let problem = kafkaProblem(undefined, topic)
  const outbox = new Outbox<Claim>({
    kafka,
    topic,
    schema: SCHEMAS.tasks,
    from: own.guard,
    onProblem: (one) => (problem = one),
  })
  const reader = new TopicReader(kafka, topic)
  let first: Claim | undefined
  try {
    if (await settlesWithin(outbox.send(own), TIMING.silenceMs))
      await reader.readToEnd(({ value }) => {
        const claim = parseMessage<Claim>(SCHEMAS.tasks, value)
        if (claim && names.includes(claim.task) && claim.run === run) first ??= claim
      })
  } catch (error) {
    problem = kafkaProblem(error, topic)
  } finally {
    await Promise.all([outbox.close(), reader.close()])
  }
  if (!first)
    throw new InputError('fleet-unreachable', problem, 'A guard needs Kafka to claim its task. Try again.')
  if (first.guard === own.guard) return
  throw new InputError(
    'task-claimed',
    'another guard of this fleet has this task, and may have sent its writes',
    "Go on with that guard's --out. To do the task once more, give --run a new name.",
    { file: task.file },
  )
}

async function idIn(out: string): Promise<string> {
  const file = join(out, FILE)
  await keepOutOfGit(out, [FILE])
  const known = (await readFile(file, 'utf8').catch(() => '')).trim()
  if (known) return known
  const id = randomBytes(16).toString('hex')
  await writeFile(file, `${id}\n`, { flush: true })
  return id
}
