import { randomBytes, randomUUID } from 'node:crypto'
import type { Contract } from '../contract/contract.js'
import { accountedParams } from '../contract/inputs.js'
import { suggest } from '../contract/nearest-name.js'
import { InputError } from '../model/errors.js'
import { toValue } from '../model/json.js'
import { cell, type Param, type Params } from '../model/value.js'
import { sameText } from './bind-placeholders.js'
import { type Bundle, declaredParams } from './bundle.js'
import { isArmed, paramsIn } from './identity.js'
import { fieldsOf, textsOf } from './request-fields.js'

export type ReplayWay = 'requests' | 'dom'

/** The params whose new value makes a difference to a replay. */
function settableParams(bundle: Bundle, by: ReplayWay): string[] {
  if (by === 'requests') return bundle.requests.flatMap(({ slots }) => slots.map(({ param }) => param))
  const declared = declaredParams(bundle)
  return bundle.steps.flatMap((step) => {
    const { identity_template: template, structured_identity: text = '', structural } = step.anchor ?? {}
    return [
      ...(step.param !== undefined && !step.secret ? [step.param] : []),
      ...(isArmed(step) ? [...(template?.structured_params ?? []), ...paramsIn(text, declared)] : []),
      ...(structural?.in_row ? paramsIn(structural.name ?? '', declared) : []),
    ]
  })
}

/**
 * The given params over the recorded ones. A value that would go nowhere is refused: the replay would
 * otherwise write the recorded one in its place.
 */
export function runParams(bundle: Bundle, by: ReplayWay, contract: Contract, given: Params): Params {
  const settable = settableParams(bundle, by)
  const known = [...Object.keys(bundle.params), ...settable, ...accountedParams(contract)]
  for (const [name, value] of Object.entries(given)) {
    if (!known.includes(name)) {
      const hint = bundle.secretParams.includes(name)
        ? 'A secret comes from the environment.'
        : suggest(name, [...new Set(known)])
      throw new InputError('param-unknown', `neither the bundle nor the contract has a param "${name}"`, hint)
    }
    const recorded = cell(bundle.params, name)
    if (recorded === undefined && by === 'requests') requireInPath(bundle, name, exact(value))
    if (settable.includes(name) || recorded === undefined || sameText(recorded, exact(value))) continue
    const problem = `"${name}" differs from the recording, and no ${by === 'dom' ? 'step types it' : 'field of the save takes it'}`
    const other = by === 'dom' ? 'requests' : 'dom'
    const hint = settableParams(bundle, other).includes(name)
      ? `Replay with --by ${other}.`
      : 'Record the save with that value.'
    throw new InputError('param-not-settable', problem, hint)
  }
  const fresh = bundle.freshParams.filter((name) => settable.includes(name))
  return {
    ...bundle.params,
    ...Object.fromEntries(
      fresh.map((name) => [name, newKey(textsOf(cell(bundle.params, name) ?? '').join())]),
    ),
    ...Object.fromEntries(Object.entries(given).map(([name, value]) => [name, exact(value)])),
  }
}

/**
 * What the judge is given. A value of this run's own must be one that the contract accounts for. One that
 * stays as recorded, such as a form's constant, need not be: the contract was made for the save that sent it.
 */
export function judgedParams(contract: Contract, params: Params, given: Params): Params {
  const names = [...accountedParams(contract), ...Object.keys(given)]
  return Object.fromEntries(Object.entries(params).filter(([name]) => names.includes(name)))
}

/** A param that only the contract knows may be an id in the path, which would still name the recorded record. */
function requireInPath({ requests }: Bundle, name: string, value: Param): void {
  const fixed = requests.flatMap((request) =>
    fieldsOf(request).filter(
      (field) =>
        field.in === 'path' &&
        !request.slots.some((placeholder) => placeholder.in === 'path' && placeholder.field === field.field),
    ),
  )
  const namesRecord = fixed.some((field) =>
    /^(\d+|[\da-f-]{32,36})(\.\w+)?$/i.test(textsOf(field.value).join()),
  )
  if (!namesRecord || fixed.some((field) => sameText(field.value, value))) return
  const problem = `no field of the save takes "${name}", and its path names the recorded record`
  throw new InputError(
    'param-not-settable',
    problem,
    `If it is part of the path, compile with --param ${name}=RECORDED_VALUE.`,
  )
}

/** A caller in JavaScript may give a plain number. */
function exact(param: Param): Param {
  const one = (value: unknown): unknown =>
    typeof value === 'number' || typeof value === 'bigint' ? toValue(value) : value
  return (Array.isArray(param) ? param.map(one) : one(param)) as Param
}

function newKey(recorded: string): string {
  if (/^[\da-f]{8}-[\da-f-]{27}$/i.test(recorded)) return randomUUID()
  const length = Math.max(16, recorded.length)
  return randomBytes(length).toString('hex').slice(0, length)
}
