import { digestOf } from '../model/digest.js'
import { InputError } from '../model/errors.js'
import type { Contract } from './contract.js'
import { contractDigest, rulesDigest } from './contract-digest.js'
import { type FileKeys, fileSchema, QUALIFY_KEYS } from './file-schema.js'
import { excuseRule, leftOutRules, sideRecordRule } from './frame-rules.js'
import { nearestName } from './nearest-name.js'
import { readAccounts, requireAnswers } from './read-accounts.js'
import { readEffect } from './read-effects.js'
import { readDatabaseFrame, readSurfaceFrame } from './read-frame.js'
import { readLearned } from './read-learned.js'
import { readOthers } from './read-others.js'
import { readRecord } from './read-record.js'
import { readRelated } from './read-related.js'
import { pollIntervalOf, readSurfaces } from './read-surfaces.js'
import { Declarations } from './scope.js'
import { type Environment, expandVariables } from './variables.js'
import { readYaml } from './yaml-document.js'
import type { YamlNode } from './yaml-node.js'
import { flag, parseNode } from './yaml-schema.js'

export interface ParseOptions {
  /** For messages. */
  readonly file: string
  readonly env: Environment
  /** Loads a check that still has `needs_operator_confirmation`, in order to prove it. */
  readonly allowUnapproved?: boolean
  /** Loads a draft, in order to prove it. */
  readonly allowOpenQuestions?: boolean
}

/** Turns the text of a `verify.yaml` into a contract, or throws an `InputError` that names the line. */
export function parseContract(text: string | YamlNode, options: ParseOptions): Contract {
  const { file, env, allowUnapproved, allowOpenQuestions } = options
  const written = typeof text === 'string' ? readYaml(text, file) : text
  const { root, failure } = expandVariables(written, env)
  // Faults of the file come first: nobody should set variables only to learn that it cannot load.
  const verifier = verifierOf(root)
  requireEffects(root)
  if (!allowOpenQuestions) requireAnswers(root)
  if (!allowUnapproved) requireApproval(root)
  const keys = checkedKeys(root, failure)
  return { file, ...readSections(root, verifier, keys), digest: contractDigest(written, root) }
}

/** A variable that is not set may be why a value is wrong, but never why a key is unknown. */
function checkedKeys(root: YamlNode, unsetVariable: InputError | undefined): FileKeys {
  try {
    const keys = parseNode(root, fileSchema)
    if (!unsetVariable) return keys
  } catch (error) {
    if (!unsetVariable || (error instanceof InputError && error.code === 'unknown-key')) throw error
  }
  throw unsetVariable
}

function verifierOf(root: YamlNode): YamlNode {
  if (!root.has('system_of_record')) return root.get('verifier')
  if (!root.has('verifier')) return root.get('system_of_record')
  throw root
    .get('system_of_record')
    .refusal('invalid-verifier', 'it is the older name of "verifier"', 'Keep one of them.')
}

/** The effects, the record and the related rules. */
function rulesOf(root: YamlNode): YamlNode[] {
  return [...root.get('effects').items, root.get('record'), ...root.get('frame').get('related').items]
}

function requireEffects(root: YamlNode): void {
  const effects = root.get('effects')
  const hasEffects = effects.isList ? effects.items.length > 0 : effects.isSet
  const record = root.get('record')
  if (hasEffects && record.isSet) {
    throw record.refusal('invalid-effect', '"record" and "effects" exclude each other', 'Keep one of them.')
  }
  if (hasEffects || record.isSet) return
  const misspelt = root.entries.find(
    ([key]) => !Object.hasOwn(fileSchema.shape, key) && nearestName(key, ['effects', 'record']),
  )
  const hint = misspelt
    ? `Did you mean "${nearestName(misspelt[0], ['effects', 'record'])}"?`
    : 'Say what the write must do, under "effects" or "record".'
  const node = misspelt?.[1] ?? (root.has('effects') ? effects : root)
  throw node.refusal('no-effects', 'the contract has no effects, so it would confirm nothing', hint)
}

function requireApproval(root: YamlNode): void {
  for (const mark of rulesOf(root).map((rule) => rule.get('needs_operator_confirmation'))) {
    if (!mark.isSet || !parseNode(mark, flag)) continue
    const hint = `Review ${root.place.file}, then remove its needs_operator_confirmation lines.`
    throw mark.refusal('check-not-approved', 'this check still awaits approval', hint)
  }
}

function readSections(root: YamlNode, node: YamlNode, keys: FileKeys): Omit<Contract, 'file' | 'digest'> {
  const verifierKeys = keys.verifier ?? keys.system_of_record
  if (!verifierKeys) {
    throw node.refusal(
      'missing-value',
      'a value is required',
      'Say where to read: verifier: {kind: database, url: …}.',
    )
  }
  const frame = root.get('frame')
  const hasDatabase = verifierKeys.kind === 'database' || frame.get('database').isSet
  const scope = new Declarations(
    hasDatabase,
    rulesOf(root).map((rule) => rule.get('name')),
    Object.keys(keys.open_questions ?? {}),
  )
  const surfaces = readSurfaces(node, verifierKeys, scope)
  const verifier = { node, keys: verifierKeys, surfaceNames: Object.keys(surfaces) }
  const effects = keys.record
    ? readRecord(root.get('record'), keys.record, verifierKeys, scope)
    : (keys.effects ?? []).map((effect, index) =>
        readEffect(root.get('effects').get(index), effect, verifierKeys, scope),
      )
  const related = (keys.frame?.related ?? []).map((rule, index) =>
    readRelated(frame.get('related').get(index), rule, scope),
  )
  scope.resolveLater()
  const { database, leftOut } = hasDatabase
    ? readDatabaseFrame(frame.get('database'), keys.frame?.database, verifier, scope)
    : {}
  const written = readSurfaceFrame(frame, keys.frame, verifier, scope)
  const { sideRecords, ...surfaceFrame } = written
  const learned = keys.frame?.learned
    ? readLearned(frame.get('learned'), keys.frame.learned, related, scope)
    : undefined
  const others = keys.frame?.others ? readOthers(frame.get('others'), keys.frame.others, scope) : undefined
  const forQualify = root.entries.filter(([key]) => QUALIFY_KEYS.includes(key))
  return {
    // Stored receipts and proposals hold these digests, so they cover the frame as written, and not its rules.
    frameDigest: digestOf([
      written,
      related,
      learned,
      database && { ...database, ...leftOut, connection: undefined },
      ...(others ? [others] : []),
    ]),
    rulesDigest: rulesDigest({ effects, related, frame: written, database, surfaces }),
    surfaces,
    database,
    effects,
    related: [...related, ...sideRecords.map((side) => sideRecordRule(side, scope))],
    allowances: [...(learned?.excuses ?? []).map(excuseRule), ...(leftOut ? leftOutRules(leftOut) : [])],
    frame: surfaceFrame,
    ...(others && { others }),
    learned,
    accounts: readAccounts(root, keys, scope),
    pollIntervalS: pollIntervalOf(verifierKeys),
    maxExecutionWindowS: keys.max_execution_window_s,
    minimumEffectStrength: keys.minimum_effect_strength,
    environmentId: keys.environment_id,
    qualificationId: keys.qualification_id,
    qualify: Object.fromEntries(forQualify.map(([key, section]) => [key, section.toData(numberIfExact)])),
    mentions: scope.mentions,
    ruleLines: Object.fromEntries([
      ...effects.map(
        ({ name }, at) =>
          [name, (keys.record ? root.get('record') : root.get('effects').get(at)).place.line] as const,
      ),
      ...related.map(({ name }, at) => [name, frame.get('related').get(at).place.line] as const),
    ]),
  }
}

/** A version such as `1.10` stays text. */
export function numberIfExact(text: string): number | string {
  return String(Number(text)) === text ? Number(text) : text
}
