import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { z } from 'zod'
import { accountedParams } from '../contract/inputs.js'
import { loadNamed } from '../kinds/load-named.js'
import { InputError } from '../model/errors.js'
import type { Observation } from '../model/observation.js'
import { type Check, openCheck } from '../monitor/check.js'
import { resultText } from '../monitor/result-text.js'
import { holds } from './matchers/holds.js'
import { seenRows } from './matchers/seen-rows.js'

interface Assertion {
  readonly type: string
  readonly value?: unknown
  readonly config?: Readonly<Record<string, unknown>>
  /** Of an `assert-set`. */
  readonly assert?: readonly Assertion[]
}

interface Test {
  readonly vars?: Readonly<Record<string, unknown>>
  readonly assert?: readonly Assertion[]
  readonly options?: { readonly runSerially?: boolean }
}

interface Suite {
  readonly defaultTest?: Test | string
}

interface Context {
  readonly suite?: Suite
  readonly test?: Test
}

export interface Grade {
  readonly pass: boolean
  readonly score: number
  readonly reason: string
}

const configSchema = z.strictObject({
  /** A project's kind, or a contract's file. */
  check: z.string(),
  params: z.record(z.string(), z.unknown()).default({}),
  actor: z.union([z.string(), z.number()]).optional(),
})

interface Opened {
  readonly check: Check
  /** Its agent has ended by the time that another test begins. */
  readonly isSerial: boolean
  /** Takes the vars as the agent got them. */
  grade(vars: Test['vars']): Promise<Grade>
}

const open = new Map<unknown, Opened>()

/** promptfoo's extension. It opens a check for each `wrote` assertion just before the agent runs. */
export async function hooks(name: string, { suite, test }: Context): Promise<Context | undefined> {
  if (name === 'beforeAll' && suite) return { suite: inTurn(suite) }
  if (name === 'beforeEach' && test) {
    // promptfoo grades a test late if a model grades it too, and never if it times out.
    const earlier = [...open.values()].filter(({ isSerial }) => isSerial)
    await Promise.allSettled(earlier.map((one) => one.check.finish()))
    return { test: { ...test, assert: await opened(test.assert ?? [], test) } }
  }
  // An agent that fails is not graded, and would leave its check open.
  const all = (assertions: readonly Assertion[] = []): Assertion[] =>
    assertions.flatMap((one) => [one, ...all(one.assert)])
  if (name === 'afterEach')
    await Promise.all(all(test?.assert).map(({ config }) => take(config?.check_id)?.check.close()))
  if (name === 'afterAll') await Promise.all([...open.keys()].map((id) => take(id)?.check.close()))
  return undefined
}

/** The assertion. It passes only if the write is CONFIRMED, whatever the agent says that it did. */
export async function wrote(
  _output: unknown,
  { config, vars }: Pick<Assertion & Test, 'config' | 'vars'>,
): Promise<Grade> {
  const own = open.get(config?.check_id)
  // What is thrown fails under not-javascript too.
  if (!own) throw new Error("no check was open: add readback's hooks under extensions")
  return own.grade(vars).finally(() => take(config?.check_id))
}

/** Each provider and prompt is asked for the same rows, so those of two agents at once could not be told apart. */
function inTurn(suite: Suite): Suite {
  const { defaultTest = {} } = suite
  if (typeof defaultTest === 'string') return suite
  return { ...suite, defaultTest: { ...defaultTest, options: { runSerially: true, ...defaultTest.options } } }
}

function filledInLate(name: string): string {
  return (
    `INDETERMINATE  promptfoo changed the var "${name}" after the check had opened, as it does with a file, ` +
    'a template or a last line break. Write its final value in vars, or in config.params.'
  )
}

function take(id: unknown): Opened | undefined {
  const own = open.get(id)
  open.delete(id)
  return own
}

function opened(assertions: readonly Assertion[], test: Test): Promise<Assertion[]> {
  const withCheck = async (assertion: Assertion): Promise<Assertion> => {
    if (assertion.assert) return { ...assertion, assert: await opened(assertion.assert, test) }
    if (!/promptfoo(\.js)?:wrote$/.test(String(assertion.value))) return assertion
    const { check_id: _earlier, ...given } = assertion.config ?? {}
    const { data, error } = configSchema.safeParse(given)
    if (!data)
      throw new InputError(
        'usage',
        `the config of "wrote": ${z.prettifyError(error)}`,
        'Give it check, and params or actor.',
      )
    const contract = await loadNamed(data.check)
    const vars = Object.entries(test.vars ?? {}).filter(([name]) => accountedParams(contract).includes(name))
    const id = randomUUID()
    let seen: Observation | undefined
    const check = await openCheck(contract, {
      actor: data.actor,
      params: { ...Object.fromEntries(vars), ...data.params },
      onObservation: (observation) => void (seen = observation),
    })
    const grade = async (final: Test['vars']): Promise<Grade> => {
      const result = await check.finish()
      const held = holds(result, seen && seenRows(seen))
      const changed = vars.find(
        ([name, value]) =>
          final && !Object.hasOwn(data.params, name) && !isDeepStrictEqual(final[name], value),
      )
      const doubt = held || !changed ? undefined : filledInLate(changed[0])
      // promptfoo turns `pass` round under not-javascript, so an open answer is given whichever value fails.
      const pass = (doubt ? undefined : held) ?? assertion.type.startsWith('not-')
      return { pass, score: Number(pass), reason: doubt ?? resultText(result) }
    }
    open.set(id, { check, grade, isSerial: test.options?.runSerially === true })
    return { ...assertion, config: { ...given, check_id: id } }
  }
  return Promise.all(assertions.map(withCheck))
}
