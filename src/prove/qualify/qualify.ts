import { type QualifyPlan, planCampaign, type QualifyOptions } from './plan.js'
import {
  countsOf,
  failuresOf,
  QUALIFICATION_SCHEMA,
  type Qualification,
  type Trial,
} from './qualification.js'
import { resetApp } from './reset-app.js'
import { runTrial } from './run-trial.js'

const OUTSIDE_READS =
  'a stray write to anything that the reads do not show; frame.database would cover the database'

/** Makes a save several times under an approved contract, and attacks each run with the faults. */
export async function qualify(options: QualifyOptions): Promise<Qualification> {
  return runCampaign(await planCampaign(options), options)
}

export async function runCampaign(
  plan: QualifyPlan,
  options: QualifyOptions,
  onTrial?: (trial: Trial) => void,
): Promise<Qualification> {
  const { contract } = plan
  const { app, campaign } = plan.campaign
  const trials: Trial[] = []
  const unchecked = new Set(contract.database ? [] : [OUTSIDE_READS])
  for (const [at, params] of plan.trials.entries()) {
    const startedAt = performance.now()
    const onProgress = (doing?: string): void =>
      options.onProgress?.(doing && `Trial ${at + 1} of ${plan.trials.length}: ${doing}`)
    onProgress(app?.reset.http && 'Resetting the app')
    const notReset = app && (await resetApp(app, options.signal))
    const run = notReset === undefined ? await runTrial(plan, params, { ...options, onProgress }) : undefined
    const facts = {
      trial: at + 1,
      verdict: run?.result.verdict ?? null,
      outcome: run?.result.outcome ?? null,
      halted: run ? (run.halted ?? null) : `app.reset failed. ${notReset}`,
      reasons: run?.result.reasons ?? [],
      seconds: Math.round(performance.now() - startedAt) / 1000,
      faults: run?.faults ?? [],
    }
    const trial = { ...facts, passed: failuresOf(facts).length === 0 }
    trials.push(trial)
    onTrial?.(trial)
    if (!run) break
    for (const text of run.result.unchecked) unchecked.add(text)
  }
  const failures = [...new Set(trials.flatMap(failuresOf))]
  return {
    schema: QUALIFICATION_SCHEMA,
    status: failures.length === 0 ? 'pass' : 'fail',
    created_at: new Date().toISOString(),
    campaign_id: campaign.id ?? null,
    app: app ? { name: app.name, version: app.version } : null,
    contract_digest: contract.digest,
    environment_id: contract.environmentId,
    writer: plan.replay?.by ?? 'command',
    fresh_params: plan.fresh,
    counts: countsOf(plan.trials.length, trials),
    failures,
    unchecked: [...unchecked],
    notes: plan.notes,
    trials,
  }
}
