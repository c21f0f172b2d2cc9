import { randomUUID } from 'node:crypto'
import { z } from 'zod'
import { accountedParams } from '../contract/inputs.js'
import { loadNamed } from '../kinds/load-named.js'
import { InputError } from '../model/errors.js'
import { type Check, openCheck } from '../monitor/check.js'
import { resultText } from '../monitor/result-text.js'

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

const open = new Map<unknown, Check>()

/** promptfoo's extension. It opens a check for each `wrote` assertion just before the agent runs. */
export async function hooks(
  name: string,
  context: { readonly test?: Test },
): Promise<{ test: Test } | undefined> {
  const { test } = context
  if (name === 'beforeEach' && test)
    return { test: { ...test, assert: await opened(test.assert ?? [], test) } }
  // An agent that fails is not graded, and would leave its check open.
  const all = (assertions: readonly Assertion[] = []): Assertion[] =>
    assertions.flatMap((one) => [one, ...all(one.assert)])
  if (name === 'afterEach') await Promise.all(all(test?.assert).map(({ config }) => take(config)?.close()))
  return undefined
}

/** The assertion. It passes only if the write is CONFIRMED, whatever the agent says that it did. */
export async function wrote(_output: unknown, { config }: Pick<Assertion, 'config'>): Promise<Grade> {
  const result = await take(config)?.finish()
  if (!result)
    return { pass: false, score: 0, reason: "no check was open: add readback's hooks under extensions" }
  const pass = result.outcome === 'verified'
  return { pass, score: Number(pass), reason: resultText(result) }
}

function take(config: Assertion['config']): Check | undefined {
  const check = open.get(config?.check_id)
  open.delete(config?.check_id)
  return check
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
    open.set(
      id,
      await openCheck(contract, {
        actor: data.actor,
        params: { ...Object.fromEntries(vars), ...data.params },
      }),
    )
    return { ...assertion, config: { ...given, check_id: id } }
  }
  return Promise.all(assertions.map(withCheck))
}
