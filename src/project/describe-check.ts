// A check in words. It reads the file's own keys, and spells out any that it has no words for, so that a difference
// between two checks is never hidden.
import type { YamlNode } from '../contract/yaml-node.js'
import type { CheckFile } from '../kinds/check-file.js'
import { rowsInWords, spelled, termInWords } from './term-words.js'

export interface SentValue {
  readonly param: string
  /** Where the request carries it, such as `issue[title]`, or `the path`. */
  readonly field: string
  /** What the latest example sent. It is a record value. */
  readonly example?: string
  /** `stored`: rules use it. `pinned`: the check covers one value of it. `open`: a question asks about it. */
  readonly fate: 'stored' | 'pinned' | 'not_stored' | 'open'
  readonly columns: readonly { readonly table: string; readonly column: string; readonly how: string }[]
  /** Of a pinned value: what it must be. */
  readonly pin?: string
}

export interface MovedRows {
  readonly name: string
  readonly table: string
  /** `none` is a condition on rows that do not move. */
  readonly change: 'added' | 'changed' | 'removed' | 'none'
  /** It is what the write is about. The others move with it. */
  readonly isRecord: boolean
  readonly sentence: string
  /** `finds` marks the columns by which the row is found. */
  readonly columns: readonly { readonly column: string; readonly holds: string; readonly finds: boolean }[]
}

const CHANGES: Readonly<Record<string, MovedRows['change']>> = {
  record_updated: 'changed',
  record_deleted: 'removed',
}

function rulesIn({ root }: CheckFile): YamlNode[] {
  return [...root.get('effects').items, ...root.get('frame').get('related').items]
}

function termsOf(rule: YamlNode): { column: string; term: YamlNode; finds: boolean }[] {
  return ['match', 'link', 'columns'].flatMap((key) =>
    rule.get(key).entries.map(([column, term]) => ({ column, term, finds: key !== 'columns' })),
  )
}

export function rowsOf(check: CheckFile): MovedRows[] {
  return rulesIn(check).map((rule) => {
    const table = rule.get('table').text ?? ''
    const kind = rule.get('kind').text
    const change =
      kind === undefined ? (rule.get('change').text as MovedRows['change']) : (CHANGES[kind] ?? 'added')
    return {
      name: rule.get('name').text ?? table,
      table,
      change,
      isRecord: kind !== undefined,
      sentence: rowsInWords(table, change, rule.get('count')),
      columns: termsOf(rule).map(({ column, term, finds }) => ({ column, holds: termInWords(term), finds })),
    }
  })
}

function paramsIn(node: YamlNode): string[] {
  const own = node.get('param').text
  return [
    ...(own === undefined ? [] : [own]),
    ...[...node.items, ...node.entries.map(([, child]) => child)].flatMap(paramsIn),
  ]
}

export function sentValuesOf(check: CheckFile, samples: Readonly<Record<string, string>> = {}): SentValue[] {
  const { root } = check
  const uses = rulesIn(check).flatMap((rule) =>
    termsOf(rule).flatMap(({ column, term }) => {
      const listed = /"item":/.test(spelled(term)) ? paramsIn(rule.get('count')) : []
      const item = term.get('item').text
      const use = { table: rule.get('table').text ?? '', column, how: termInWords(term) }
      const beside = rule
        .get('count')
        .get('beside')
        .items.some(({ text }) => text === item)
      return [...new Set([...paramsIn(term), ...(beside ? [item!] : listed)])].map((param) => ({
        param,
        use,
      }))
    }),
  )
  const notStored = root.get('not_stored').items.map(({ text = '' }) => text)
  const names = new Set([
    ...uses.map(({ param }) => param),
    ...root.get('pinned').entries.map(([name]) => name),
    ...notStored,
  ])
  return [...names].map((param) => {
    const columns = uses.filter((one) => one.param === param).map(({ use }) => use)
    const pin = root.get('pinned').get(param)
    const question = check.questions.find(({ name }) => name === pin.get('open_question').text)
    const source = root.get('route').get('params').get(param)
    const field = source.has('path')
      ? 'the path'
      : (['body', 'query', 'header'].map((key) => source.get(key).text).find(Boolean) ?? source.text ?? param)
    const isPinned = root.get('pinned').has(param) && !question
    const fate =
      columns.length > 0
        ? 'stored'
        : isPinned
          ? 'pinned'
          : question && !question.isAccepted
            ? 'open'
            : 'not_stored'
    return {
      param,
      field,
      ...(Object.hasOwn(samples, param) && { example: samples[param] }),
      fate,
      columns,
      ...(isPinned && { pin: termInWords(pin) }),
    }
  })
}

export function requestOf({ root }: CheckFile): string {
  const route = root.get('route')
  const path = (route.get('write').text ?? '')
    .replace(/\(\?<(\w+)>[^)]*\)/g, '{$1}')
    .replaceAll('[^/]+', '*')
    .replace(/\\(.)/g, '$1')
  const tests = route
    .get('when')
    .entries.map(([field, test]) =>
      test.isMap
        ? `${test.get('present').scalar === true ? 'with' : 'without'} ${field}`
        : `where ${field} is ${spelled(test)}`,
    )
  return [path, ...tests].join(', ')
}

/** All that the check demands, one sentence for each thing. */
export function factsOf(check: CheckFile): string[] {
  const { root } = check
  const frame = root.get('frame')
  const told = ['kind', 'name', 'table', 'change', 'count', 'match', 'link', 'columns', 'risk']
  const raw = (lead: string, node: YamlNode, skipped: readonly string[] = []): string[] =>
    node.entries
      .filter(([key]) => !skipped.includes(key))
      .map(([key, value]) => `${lead}${key} is ${spelled(value)}.`)
  const rules = rulesIn(check)
  return [
    `The request is ${requestOf(check)}.`,
    ...raw("The route's ", root.get('route'), ['write', 'when', 'params']),
    ...raw('The source of ', root.get('route').get('params')),
    ...rowsOf(check).flatMap(({ name, sentence, columns }, at) => [
      `${name}: ${sentence}`,
      ...columns.map(({ column, holds }) => `${name}.${column} is ${holds}.`),
      ...raw(`${name}: `, rules[at]!, told),
    ]),
    ...root.get('pinned').entries.map(([param, pin]) => `The sent ${param} must be ${termInWords(pin)}.`),
    ...root.get('not_stored').items.map(({ text }) => `The sent ${text} is not stored.`),
    ...check.questions
      .filter(({ isAccepted }) => isAccepted)
      .map(({ text }) => `It is accepted that ${text}.`),
    ...raw('', frame.get('database')),
    ...raw('', frame, ['database', 'related']),
    ...root
      .get('taught_on')
      .entries.flatMap(([table, types]) =>
        types.entries.map(([column, type]) => `The table ${table} has ${column}, of type ${type.text}.`),
      ),
    ...raw('', root, [
      'schema_version',
      'about',
      'sends',
      'route',
      'effects',
      'frame',
      'pinned',
      'not_stored',
      'open_questions',
      'accepted',
      'taught_on',
      'proof',
      'approval',
    ]),
  ]
}
