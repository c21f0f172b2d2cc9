import { commentLines, withoutVariables, yamlLines } from './scaffold-yaml.js'

type Keys = Readonly<Record<string, unknown>>

interface CommentedRule {
  readonly keys: Keys
  readonly comment: string
}

/** `record_check.proposed.yaml`, before it is text. */
export interface ProposedCheck {
  /** As it is to stand in the file, where `${NAME}` is a variable. */
  readonly verifier: Keys
  readonly effects: readonly CommentedRule[]
  readonly related: readonly CommentedRule[]
  /** The keys of `frame.database`, and those that a person may enable. */
  readonly frame: Keys
  readonly optIn: Keys
  /** How a run is started, in words that hold no value. */
  readonly usage: string
  readonly pinned: Keys
  readonly notStored: readonly string[]
  readonly credentials?: readonly string[]
  readonly unproved?: Keys
  readonly recordedWithout?: Keys | undefined
  readonly storedAs?: Keys
  readonly questions: readonly { readonly name: string; readonly text: string }[]
  /** The names of the questions that a person has accepted. */
  readonly accepted?: readonly string[]
  readonly unchecked: readonly string[]
  readonly notes: readonly string[]
  readonly advice: readonly string[]
}

export function checkText(check: ProposedCheck, schemaComment?: string): string {
  const { questions, effects } = check
  const lines = [
    ...(questions.length > 0
      ? [
          '# DRAFT: this check is not proved, and does not load until each of its open_questions is settled.',
          '# Mend the check and delete the entry, or add its name to "accepted". Then prove the file again:',
          '#   readback scaffold-verifier REC… --check THIS_FILE',
        ]
      : [
          '# A proposed check: the recorded save passes it, and the proof found no miss.',
          '# Review it, then approve it by deleting the line in each effect that asks for your confirmation.',
        ]),
    ...commentLines(check.usage, ''),
    ...listed('Not checked:', check.unchecked),
    ...listed('Notes:', check.notes),
    ...listed('To make it tighter or surer:', check.advice),
    '',
    ...(schemaComment ? [schemaComment] : []),
    'schema_version: openadapt.verify/v1',
    ...(questions.length > 0
      ? [
          ...yamlLines(
            {
              open_questions: withoutVariables(
                Object.fromEntries(questions.map(({ name, text }) => [name, text])),
              ),
            },
            '',
            2,
          ),
          `accepted: ${flow(check.accepted ?? [])}`,
          '',
        ]
      : []),
    'verifier:',
    ...verifierLines(check.verifier),
    '',
    effects.length > 0 ? 'effects:' : 'effects: []',
    ...effects.flatMap((effect) => ruleLines({ ...effect, keys: awaitingApproval(effect.keys) }, '  ')),
    ...frameLines(check),
    ...accountLines(check),
  ]
  return `${lines.join('\n')}\n`
}

/** The rules alone, for a project, which says once where to read and has its own form of approval. */
export function ruleSections(check: ProposedCheck): string[] {
  return [
    check.effects.length > 0 ? 'effects:' : 'effects: []',
    ...check.effects.flatMap((effect) =>
      ruleLines({ ...effect, keys: { ...effect.keys, risk: 'irreversible' } }, '  '),
    ),
    ...frameLines({ ...check, optIn: {} }),
    ...accountLines(check),
  ]
}

function listed(heading: string, items: readonly string[]): string[] {
  return items.length === 0
    ? []
    : ['#', `# ${heading}`, ...items.flatMap((item) => commentLines(item, '', '- '))]
}

function verifierLines({ surfaces, ...keys }: Keys): string[] {
  return [...yamlLines(keys, '  '), ...(surfaces ? yamlLines({ surfaces }, '  ', 2) : [])]
}

/** People approve by deleting the mark's line, so it must not be the first key, whose line starts the list item. */
function awaitingApproval({ kind, ...keys }: Keys): Keys {
  return { kind, needs_operator_confirmation: true, ...keys, risk: 'irreversible' }
}

function ruleLines({ keys, comment: text }: CommentedRule, indent: string): string[] {
  return [...commentLines(text, indent), ...yamlLines([withoutVariables(keys)], indent, 2)]
}

function accountLines(check: ProposedCheck): string[] {
  const { pinned, notStored, credentials, unproved, recordedWithout = {}, storedAs = {} } = check
  const section = (comment: string, keys: Keys, blockDepth = 1): string[] => [
    '',
    `# ${comment}`,
    ...yamlLines(keys, '', blockDepth),
  ]
  const pins = withoutVariables(pinned)
  return [
    ...(Object.keys(pins).length > 0
      ? section(
          'The check is proved only for writes that send these. Any other is INDETERMINATE.',
          { pinned: pins },
          2,
        )
      : []),
    ...(unproved
      ? section(
          'No recording sent, left out, moved, kept or exceeded these. A write that does is CONFIRMED or INDETERMINATE.',
          { unproved },
        )
      : []),
    ...(Object.keys(recordedWithout).length > 0
      ? section(
          'No recorded text had these, and apps transform them in different ways. A write whose text has one is not REFUTED, nor CONFIRMED unless the record keeps that text whole.',
          withoutVariables({ recorded_without: recordedWithout }),
        )
      : []),
    ...(Object.keys(storedAs).length > 0
      ? section(
          'The types that the saves stored, where the database would take any. Another is INDETERMINATE.',
          withoutVariables({ stored_as: storedAs }),
          2,
        )
      : []),
    ...(credentials
      ? section(
          'The passwords and tokens that the saves sent. Any other may be data, and is INDETERMINATE.',
          withoutVariables({ credentials }),
        )
      : []),
    ...(notStored.length > 0
      ? section('Every moved cell is explained without these. Each result lists them.', {
          not_stored: notStored,
        })
      : []),
  ]
}

function frameLines({ frame, optIn, related }: ProposedCheck): string[] {
  const database = databaseLines(withoutVariables(frame), withoutVariables(optIn))
  const lines = [
    ...(database.length > 0 ? ['  database:', ...database] : []),
    ...(related.length > 0 ? ['  related:', ...related.flatMap((rule) => ruleLines(rule, '    '))] : []),
  ]
  return lines.length > 0 ? ['', 'frame:', ...lines] : []
}

/** Each opt-in is one line, which works once its `# ` is removed. */
function databaseLines(frame: Keys, optIn: Keys): string[] {
  const offered = Object.entries(optIn).filter(([, value]) => partsOf(value).length > 0)
  const plain = Object.entries(frame).filter(([key]) => offered.every(([other]) => other !== key))
  const offers = offered.flatMap(([key, value]) => {
    if (!Object.hasOwn(frame, key)) return [`    # ${key}: ${flow(value)}`]
    const set = partsOf(frame[key]).map((part) => `      ${part}`)
    return [`    ${key}:`, ...set, ...partsOf(value).map((part) => `      # ${part}`)]
  })
  const why = 'To let the rows that have no tie to the write pass, and go unchecked, uncomment this:'
  return [
    ...(plain.length > 0 ? yamlLines(Object.fromEntries(plain), '    ') : []),
    ...(offers.length > 0 ? commentLines(why, '    ') : []),
    ...offers,
  ]
}

function flow(data: unknown): string {
  return yamlLines(data, '', 0).join('')
}

function partsOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.map((item) => `- ${flow(item)}`)
  return Object.entries(value as Keys).map(([key, member]) => `${flow(key)}: ${flow(member)}`)
}
