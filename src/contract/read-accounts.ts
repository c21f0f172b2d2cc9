import { jsonOf } from '../model/json.js'
import type { Accounts, StoredType } from './contract.js'
import { type Expression, VALUE_FORMS } from './expression.js'
import type { FileKeys } from './file-schema.js'
import { suggest } from './nearest-name.js'
import type { ExpressionSite } from './expression-site.js'
import { readExpression } from './read-expression.js'
import type { Declarations } from './scope.js'
import { readValue } from './transforms.js'
import type { YamlNode } from './yaml-node.js'

/** What the file says of the values that no rule reads. A pin may refer to any rule, so these are read last. */
export function readAccounts(root: YamlNode, keys: FileKeys, scope: Declarations): Accounts {
  const position: ExpressionSite = {
    scope,
    where: '"pinned"',
    forms: [...VALUE_FORMS, 'clock', 'agree', 'at_least', 'at_most', 'open_question'],
  }
  const pinOf = (node: YamlNode): Expression =>
    node.isList
      ? { is: 'literal', value: { json: jsonOf(node.items.map(readValue)) } }
      : readExpression(node, position)
  const pins = root.get('pinned').entries.map(([name, node]) => [name, pinOf(node)] as const)
  for (const [place, node] of root.get('unproved').get('longer').entries) {
    const [, table = place, column = ''] = /^(.+)\.([^.]+)$/s.exec(place) ?? []
    scope.mention(node, table, column)
  }
  return {
    pinned: Object.fromEntries(pins.filter(([, { is }]) => is !== 'any')),
    notStored: [
      ...(keys.not_stored ?? []),
      ...pins.filter(([, { is }]) => is === 'any').map(([name]) => name),
    ],
    ...(keys.credentials && { credentials: keys.credentials }),
    ...(keys.unproved && { unproved: keys.unproved }),
    ...(keys.recorded_without && { recordedWithout: keys.recorded_without }),
    ...(keys.stored_as && {
      storedAs: root.get('stored_as').entries.flatMap(([name, node]) => {
        const rule = scope.earlier(name, node)
        for (const [column, own] of node.entries) scope.mention(own, rule.table, column)
        return typesIn(node, []).map((one) => ({ rule: rule.name, ...one }))
      }),
    }),
    accepted: Object.entries(keys.open_questions ?? {})
      .filter(([name]) => keys.accepted?.includes(name))
      .map(([name, question]) => ({ name, question })),
  }
}

function typesIn(node: YamlNode, path: readonly string[]): { path: readonly string[]; type: StoredType }[] {
  if (!node.isMap) return [{ path, type: node.text as StoredType }]
  return node.entries.flatMap(([key, member]) => typesIn(member, [...path, key]))
}

/** Refuses a draft: a file with a question that nobody has answered or accepted. */
export function requireAnswers(root: YamlNode): void {
  const questions = root.get('open_questions').entries
  const names = questions.map(([name]) => name)
  const accepted = root.get('accepted').items
  const unknown = accepted.find(({ text }) => !names.includes(text ?? ''))
  if (unknown) {
    const hint = names.length > 0 ? suggest(unknown.text ?? '', names) : 'Remove it.'
    throw unknown.refusal('invalid-value', `no open question is named "${unknown.text}"`, hint)
  }
  const [first, ...more] = questions.filter(([name]) => accepted.every(({ text }) => text !== name))
  if (!first) return
  const [name, node] = first
  const others = more.length > 0 ? ` (and ${more.length} more)` : ''
  const hint =
    `Mend the check, delete the entry, and prove it again: readback scaffold-verifier REC… --check ${root.place.file}. ` +
    `Or accept the risk, which every result will then show: accepted: [${JSON.stringify(name)}]`
  throw node.refusal('open-question', `this check is a draft: ${node.text}${others}`, hint)
}
