// What holds for every kind is said once, in readback.yaml. Teaching only proposes it: it lies under .readback/ until
// the next approval, so that no approved check gets looser behind anybody's back.
import { numberIfExact } from '../contract/parse-contract.js'
import type { YamlNode } from '../contract/yaml-node.js'
import { withoutVariables } from '../infer/scaffold/scaffold-yaml.js'
import type { Project } from '../kinds/project.js'
import { parseSettings, type Settings } from '../kinds/settings.js'
import { distinct } from '../model/collections.js'
import { cell } from '../model/value.js'
import { findingsOf, type Move, type SharedRule, standing } from './findings.js'
import { termInWords } from './term-words.js'
import { withKey } from './yaml-keys.js'

const CHANGES = ['added', 'changed', 'removed'] as const
const PROPOSED = new WeakMap<Settings, { findings: object; proposed: Settings }>()

/** The settings as they would be once the findings were approved. */
export async function proposedSettings(project: Project): Promise<Settings> {
  const [settings, findings] = [await project.settings(), await findingsOf(project)]
  if (PROPOSED.get(settings)?.findings !== findings) {
    const proposed = standing(findings, settings).reduce((own, finding) => {
      const text = withFinding(own, finding)
      return text === own.text ? own : parseSettings(text, own.file)
    }, settings)
    PROPOSED.set(settings, { findings, proposed })
  }
  return PROPOSED.get(settings)!.proposed
}

function withFinding({ text, written, root }: Settings, finding: SharedRule): string {
  const data = (node: YamlNode): unknown => node.toData(numberIfExact) ?? undefined
  const section = (key: string): object => data(written.get(key)) ?? {}
  const items = (node: YamlNode, isKept: (node: YamlNode) => boolean = () => true): unknown[] =>
    node.items.filter(isKept).map(data)
  // Nobody has said that the database has unknown writers too, so a stray transaction must go on refuting.
  const declared = written.get('others').isSet ? section('others') : { strict: true }
  const kept = written.get('bookkeeping')
  const keeping = (keys: object): string =>
    withKey(text, 'bookkeeping', { ...section('bookkeeping'), ...keys }, 3)
  const isOn = (table: string) => (node: YamlNode) => (node.text ?? node.get('table').text) === table

  if ('ignore' in finding) {
    const routes = distinct([...items(written.get('ignore')), withoutVariables(finding.ignore)])
    return withKey(text, 'ignore', routes, 2)
  }
  if ('actorRow' in finding) {
    const rules = written.get('actor_rows')
    if (rules.items.some(isOn(finding.actorRow.table))) return text
    return withKey(text, 'actor_rows', [...items(rules), withoutVariables(finding.actorRow)], 3)
  }
  if ('author' in finding || 'notAuthor' in finding) {
    const column = withoutVariables('author' in finding ? finding.author : finding.notAuthor)
    const listed = written.get('others').get('authors')
    if (listed.items.some((node) => node.text === column) === 'author' in finding) return text
    const authors =
      'author' in finding ? [...items(listed), column] : items(listed, (node) => node.text !== column)
    const others = { ...declared, authors: authors.length > 0 ? authors : undefined }
    return withKey(text, 'others', Object.values(others).some(Array.isArray) ? others : undefined, 3)
  }
  if ('queue' in finding) {
    if (kept.get('queues').items.some(isOn(finding.queue.table))) return text
    return keeping({ queues: [...items(kept.get('queues')), withoutVariables(finding.queue)] })
  }
  const move = 'background' in finding ? finding.background : finding.bookkeeping
  const alike = passingMoves({ root }).filter(
    ({ isBackground = false }) => isBackground === 'background' in finding,
  )
  if (letsPass(alike, move)) return text
  const { table, change, columns } = withoutVariables(move)
  if ('background' in finding) {
    const rule = { table, change, ...(change === 'changed' && { columns }) }
    const background = [...items(written.get('others').get('background')), rule]
    return withKey(text, 'others', { ...declared, background }, 3)
  }
  if (change === 'changed') {
    const ignored = (data(kept.get('ignore_columns')) ?? {}) as Record<string, string[]>
    const all = [...new Set([...(cell(ignored, table) ?? []), ...columns])].sort()
    return keeping({ ignore_columns: { ...ignored, [table]: all } })
  }
  const entry =
    change === 'added' ? table : { table, mode: 'skip', reason: 'the app removes rows here on its own' }
  return keeping({ allow_tables: [...items(kept.get('allow_tables'), (node) => !isOn(table)(node)), entry] })
}

/** A move that the settings let pass. A change with no columns named is any change. */
export interface PassingMove extends Move {
  readonly isBackground?: true
}

export function passingMoves({ root }: Pick<Settings, 'root'>): PassingMove[] {
  const texts = (node: YamlNode): string[] => node.items.map(({ text = '' }) => text)
  const kept = root.get('bookkeeping')
  return [
    ...kept.get('allow_tables').items.flatMap((node) => {
      const changes = node.get('mode').text === 'skip' ? CHANGES : ['added' as const]
      return changes.map((change) => ({
        table: node.text ?? node.get('table').text ?? '',
        change,
        columns: [],
      }))
    }),
    ...kept
      .get('ignore_columns')
      .entries.map(([table, node]) => ({ table, change: 'changed' as const, columns: texts(node) }))
      .filter(({ columns }) => columns.length > 0),
    ...root
      .get('others')
      .get('background')
      .items.map((node) => ({
        table: node.get('table').text ?? '',
        change: node.get('change').text as Move['change'],
        columns: texts(node.get('columns')),
        isBackground: true as const,
      })),
  ]
}

export function letsPass(
  passing: readonly Move[],
  { table, change, columns }: { table: string; change: Move['change']; columns: readonly string[] },
): boolean {
  const own = passing.filter((one) => [table, '*'].includes(one.table) && one.change === change)
  if (change !== 'changed' || own.some((one) => one.columns.length === 0)) return own.length > 0
  return own.length > 0 && columns.every((column) => own.some((one) => one.columns.includes(column)))
}

/** Each shared rule in a sentence. */
export function sharedSentences({ root }: Settings): string[] {
  const kept = root.get('bookkeeping')
  const described = ['allow_tables', 'ignore_columns', 'queues', 'background', 'authors', 'strict']
  return [
    ...passingMoves({ root }).map(({ table, change, columns, isBackground }) => {
      const what =
        columns.length > 0
          ? `${columns.join(', ')} of ${table} may change`
          : `Rows of ${table} may be ${change}`
      return `${what}${isBackground ? ' in a transaction of their own' : ' with any write'}.`
    }),
    ...kept.get('queues').items.map((node) => `A write waits for the jobs in ${node.get('table').text}.`),
    ...root
      .get('others')
      .get('authors')
      .items.map(
        ({ text }) =>
          `A transaction that names only another user in ${text} is taken for that user's, and is not checked.`,
      ),
    ...root.get('actor_rows').items.map((rule) => {
      const terms = (key: string): string =>
        rule
          .get(key)
          .entries.map(([column, term]) => `${column} is ${termInWords(term)}`)
          .join(', and ')
      return `A row of ${rule.get('table').text} whose ${terms('link')} may be ${rule.get('change').text} with any write, so that ${terms('columns')}.`
    }),
    ...[...kept.entries, ...root.get('others').entries]
      .filter(([key]) => !described.includes(key))
      .map(([key, node]) => `${key} is ${JSON.stringify(node.toData(numberIfExact))}.`),
    ...root.get('ignore').items.map((node) => {
      const why = node.get('ignore').text === 'reads' ? 'only reads' : 'is no save'
      return `${node.get('name').text ?? node.get('write').text} ${why}, and gets no verdict.`
    }),
  ]
}
