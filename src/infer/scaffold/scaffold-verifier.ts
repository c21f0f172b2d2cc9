import { dirname, join } from 'node:path'
import type { Contract } from '../../contract/contract.js'
import { usesActor } from '../../contract/inputs.js'
import { writeKeeping } from '../../files/keep-earlier.js'
import { schemaBeside } from '../../files/package-files.js'
import { PRIVATE, writeJson } from '../../files/write-atomic.js'
import { InputError } from '../../model/errors.js'
import { loadRecording } from '../../recording/load-recording.js'
import { loadBundle } from '../../replay/bundle-file.js'
import { identityCoverage, writeIdentityProposal } from '../../replay/identity-coverage.js'
import { passwordVariable } from '../../sources/open-database.js'
import { checkText, type ProposedCheck } from './scaffold-check.js'
import type { Proof } from '../../prove/proof.js'
import { bestReading, type Reading } from './best-reading.js'
import { withDecisions } from './carry-over.js'
import { asQuestions } from './draft.js'
import { type Demonstration, findSave } from './find-save.js'
import { withOtherFields } from './other-fields.js'
import type { ReadOptions } from './propose.js'
import { type ProofOptions, parseUnapproved, proveCheck } from './prove-check.js'
import { type Material, passesRecorded } from './prove-recorded.js'
import { shadowText } from './shadow-proposal.js'

const CHECK_FILE = 'record_check.proposed.yaml'
const PROOF_FILE = 'record_check.proof.json'
const SHADOW_FILE = 'shadow.proposed.yaml'

export interface ScaffoldOptions extends ReadOptions, ProofOptions {
  /** By default, the first recording's folder; with `check`, that file's. */
  readonly out?: string
  /** A check that a person has edited, to be proved in place of a new one. */
  readonly check?: string
  /** A bundle of the first recording, whose right-record checks are counted. */
  readonly bundle?: string
}

export interface Scaffold {
  readonly proof: Proof
  /** The paths of the files written, a new check first. */
  readonly files: readonly string[]
}

/** Writes a check for the save that the recordings show, tries to break it, and writes the proof beside it. */
export async function scaffoldVerifier(
  dirs: readonly string[],
  options: ScaffoldOptions = {},
): Promise<Scaffold> {
  const [firstDir] = dirs
  if (firstDir === undefined)
    throw new InputError('usage', 'no recording is given', 'Make one with readback record.')
  const saves: Demonstration[] = []
  for (const dir of dirs) saves.push(await findSave(await loadRecording(dir)))
  const first = saves[0] as Demonstration
  const coverage =
    options.bundle === undefined
      ? undefined
      : identityCoverage(await loadBundle(options.bundle), first.recording)
  options.onProgress?.('Finding the rules')
  const reading = withOtherFields(await bestReading(saves, options))
  const out = options.out ?? (options.check === undefined ? firstDir : dirname(options.check))
  const [file, proofFile] = [join(out, CHECK_FILE), join(out, PROOF_FILE)]
  if (options.check !== undefined) {
    const { proof, files } = await (await import('./prove-edited.js')).proveEdited(
      options.check,
      reading,
      options,
    )
    await writeJson(proofFile, proof)
    return { proof, files: [proofFile, ...files] }
  }

  const found = await provedCheck(reading, (check) => parseUnapproved(checkText(check), file), options)
  const { check, route } = found
  const { text, notes } = await withDecisions(file, check, await schemaBeside(out, 'verify'))
  const proof = {
    ...found.proof,
    notes: [...found.proof.notes, ...notes],
    identity: coverage?.summary ?? null,
  }
  const routeFile = join(out, SHADOW_FILE)
  // A person may have edited either file where it lay.
  const kept = [
    await writeKeeping(file, text, PRIVATE),
    route && (await writeKeeping(routeFile, `${await schemaBeside(out, 'shadow')}\n${route}`, PRIVATE)),
  ]
  await writeJson(proofFile, proof)
  const identity = coverage && (await writeIdentityProposal(out, coverage.proposals))
  return {
    proof,
    files: [file, proofFile, route && routeFile, identity, ...kept].flatMap((path) => path || []),
  }
}

type Parse = (check: ProposedCheck) => Contract

/** The check for a reading, with its proof and the text of its `shadow.yaml`. It writes nothing. */
export async function provedCheck(
  { accounts, ...material }: Reading,
  parse: Parse,
  options: ProofOptions,
): Promise<{ check: ProposedCheck; proof: Proof; route: string | undefined }> {
  const { demonstrations, kind, proposal } = material
  const draft: ProposedCheck = { ...proposal, ...accounts, usage: '' }
  const loaded = load(draft, parse)
  const contract = loaded instanceof InputError ? undefined : loaded
  const known = [...accounts.questions.map(({ text }) => text), ...proposal.misses]
  if (loaded instanceof InputError) known.push(...loadMisses(loaded, material))
  const proof = await proveCheck(contract, material, known, options)

  const unnamed = proof.misses.filter((miss) => accounts.questions.every(({ text }) => text !== miss))
  const check: ProposedCheck = {
    ...draft,
    unchecked: proof.unchecked,
    notes: proof.notes,
    questions: [...accounts.questions, ...asQuestions(unnamed, [])],
    optIn: helps(draft, parse, material) ? draft.optIn : {},
    usage: usageOf(proof, contract),
  }
  const name = proposal.effects[0]?.keys.name
  const route = shadowText({
    demonstrations,
    kind,
    used: proposal.params,
    accounted: accounts.names,
    name: typeof name === 'string' ? name : 'save',
    contractFile: CHECK_FILE,
    usesActor: contract === undefined || usesActor(contract),
  })
  return { check, proof, route }
}

/** What is proved is the text that a person approves, loaded as any contract is. */
function load(check: ProposedCheck, parse: Parse): Contract | InputError {
  try {
    return parse(check)
  } catch (error) {
    if (error instanceof InputError) return error
    throw error
  }
}

function loadMisses({ problem }: InputError, { proposal }: Material): string[] {
  if (proposal.effects.length > 0) return [`the proposed check does not load: ${problem}`]
  return proposal.misses.length + proposal.readProblems.length > 0 ? [] : ['no record was found']
}

/** An opt-in is offered only if the recorded saves pass with it. */
function helps(check: ProposedCheck, parse: Parse, material: Material): boolean {
  if (Object.keys(check.optIn).length === 0) return false
  const contract = load({ ...check, frame: { ...check.frame, ...check.optIn }, optIn: {} }, parse)
  return !(contract instanceof InputError) && passesRecorded(contract, material)
}

function usageOf(proof: Proof, contract: Contract | undefined): string {
  const params = proof.params.filter((name) => !contract?.accounts.unproved?.sent.includes(name))
  const needs = [
    ...(params.length > 0 ? [`the param${params.length > 1 ? 's' : ''} ${params.join(', ')}`] : []),
    ...(contract && usesActor(contract) ? ["the actor's id"] : []),
  ]
  const variable = contract?.database && passwordVariable(contract.database.connection.url)
  return [
    ...(needs.length > 0 ? [`A run gives ${needs.join(', and ')}.`] : []),
    ...(variable ? [`The database's password comes from ${variable}.`] : []),
  ].join(' ')
}
