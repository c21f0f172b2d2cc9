import { dirname, resolve } from 'node:path'
import type { Contract } from '../../contract/contract.js'
import { loadContract } from '../../files/load-contract.js'
import { InputError } from '../../model/errors.js'
import { toParams } from '../../model/json.js'
import { cell, type Params } from '../../model/value.js'
import { type Bundle, declaredParams, isSaveStep } from '../../replay/bundle.js'
import { loadBundle } from '../../replay/bundle-file.js'
import { isArmed } from '../../replay/identity.js'
import { planReplay, type ReplayOptions, wayOf } from '../../replay/replay-bundle.js'
import { readParams } from '../../contract/inputs.js'
import type { ReplayWay } from '../../replay/run-params.js'
import { counted } from '../../render/terminal.js'
import { requireRunnable } from '../../monitor/requirements.js'
import { type Campaign, readCampaign } from './campaign.js'
import { freeTextParams, freshened, loadParamSets } from './trial-params.js'

export interface QualifyOptions
  extends Pick<ReplayOptions, 'params' | 'actor' | 'by' | 'baseUrl' | 'timeoutS' | 'signal'> {
  /** The path of the approved contract. */
  readonly verify: string
  /** The folder of a bundle. Give this or `command`. */
  readonly bundle?: string | undefined
  readonly command?: readonly string[]
  /** A file of params, in place of the contract's `inputs.file`. `params` go over it. */
  readonly runParams?: string | undefined
  /** Told, in a few words, of each step as it starts; with none before a command gets the terminal. */
  readonly onProgress?: (doing?: string) => void
}

export interface QualifyPlan {
  readonly contract: Contract
  readonly campaign: Campaign
  readonly replay?: { readonly bundle: Bundle; readonly by: ReplayWay; readonly baseUrl: string | undefined }
  readonly trials: readonly Params[]
  /** The params that are new in each trial. */
  readonly fresh: readonly string[]
  readonly notes: readonly string[]
}

/** Works out every trial. All that is wrong with the setup is refused at once, before anything runs. */
export async function planCampaign(options: QualifyOptions): Promise<QualifyPlan> {
  const found: string[] = []
  const attempt = async <T>(work: () => T | Promise<T>): Promise<T | undefined> => {
    try {
      return await work()
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      found.push(`${error.message}. ${error.hint}`)
      return undefined
    }
  }
  if ((options.bundle === undefined) === !options.command?.length)
    found.push('give either a BUNDLE or -- COMMAND, to make the save')
  await attempt(() => loadContract(options.verify))
  const contract = await attempt(() => loadContract(options.verify, { allowUnapproved: true }))
  const { bundle: dir } = options
  const loaded = dir === undefined ? undefined : await attempt(() => loadBundle(dir))
  const by = loaded && (await attempt(() => wayOf(loaded, options.by)))
  if (!contract) throw new SetupError(found)

  const { campaign, problems, notes } = readCampaign(contract)
  found.push(...problems.map((problem) => `${contract.file}: ${problem}`))
  const { app, inputs } = campaign
  const bundle = loaded && ((await attempt(() => withSaveStep(loaded, campaign.save_step))) ?? loaded)
  const baseUrl = options.baseUrl ?? (bundle?.appUrl === undefined ? app?.entry_url : undefined) ?? app?.url
  const replay = bundle && by && { bundle, by, baseUrl }
  const file =
    options.runParams ??
    (inputs.file === undefined ? undefined : resolve(dirname(contract.file), inputs.file))
  const sets = file === undefined ? [{}] : await attempt(() => loadParamSets(file))
  if (!sets || (dir !== undefined && !replay)) throw new SetupError(found)

  const given = (at: number): Params => ({
    ...toParams(inputs.params ?? {}),
    ...sets[at % sets.length],
    ...options.params,
  })
  const all = (at: number): Params => ({ ...bundle?.params, ...given(at) })
  const ownToEach = sets.length >= Math.max(2, campaign.campaign.trials)
  const fresh =
    inputs.unique ??
    (ownToEach
      ? []
      : freeTextParams(contract, all(0)).filter((name) => !replay || isFreeIn(replay, contract, name)))
  const trials = Array.from({ length: campaign.campaign.trials }, (_, at) => {
    const renewed = fresh.flatMap((name) => {
      const value = cell(all(at), name)
      if (typeof value !== 'string')
        found.push(`${contract.file}: inputs.unique: the run has no text param "${name}"`)
      return typeof value === 'string' ? [[name, freshened(value)] as const] : []
    })
    return { ...given(at), ...Object.fromEntries(renewed) }
  })
  for (const params of trials) {
    const { actor } = options
    await attempt(() =>
      replay
        ? planReplay(replay.bundle, { ...replay, contract, params, actor })
        : requireRunnable({ contract, params, actor }),
    )
  }
  if (found.length > 0) throw new SetupError(found)
  const unarmed =
    replay?.by === 'dom' ? replay.bundle.steps.filter((step) => isSaveStep(step) && !isArmed(step)) : []
  notes.push(
    ...unarmed.map(
      ({ id }) =>
        `the save step ${id} has no right-record check: a wrong record is found only after the write`,
    ),
  )
  if (fresh.length === 0 && sets.length === 1)
    notes.push(
      'every trial used the same values, so a check that froze them would pass; name params in inputs.unique',
    )
  return { contract, campaign, replay, trials, fresh, notes }
}

/** Every problem of a setup. */
export class SetupError extends InputError {
  readonly problems: readonly string[]

  constructor(found: readonly string[]) {
    const problems = [...new Set(found)]
    super(
      'qualify-setup',
      `the setup has ${counted(problems.length, 'problem')}: ${problems.join('; ')}`,
      'No trial was run.',
    )
    this.problems = problems
  }
}

function withSaveStep(bundle: Bundle, id: string): Bundle {
  if (id === 'auto') return bundle
  const at = bundle.steps.findIndex((step) => step.id === id)
  if (at < 0)
    throw new InputError(
      'save-step-unknown',
      `save_step: the bundle has no step "${id}"`,
      'Name one of its steps, or write auto.',
    )
  const steps = bundle.steps.map((step, index) =>
    index > at ? step : { ...step, risk: index === at ? 'irreversible' : 'reversible' },
  )
  return { ...bundle, steps }
}

/** A value that is chosen from a list, or that names the record, cannot be made up. */
function isFreeIn(
  { bundle, by }: NonNullable<QualifyPlan['replay']>,
  contract: Contract,
  name: string,
): boolean {
  if (by === 'dom') return bundle.steps.some(({ action, param }) => action === 'type' && param === name)
  // Where a person named what varies, the other fields are constants.
  const isConstant = Object.keys(declaredParams(bundle)).length > 0 && bundle.fieldParams.includes(name)
  if (isConstant && !readParams(contract).includes(name)) return false
  const slots = bundle.requests.flatMap((request) => request.slots).filter(({ param }) => param === name)
  return slots.length > 0 && slots.every((slot) => slot.in === 'body')
}
