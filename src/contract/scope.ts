import type { ChangeKind } from '../model/observation.js'
import type { Count, Mention } from './contract.js'
import { suggest } from './nearest-name.js'
import { YAML_LIMITS } from './yaml-document.js'
import type { YamlNode } from './yaml-node.js'

/** What later rules need to know of an effect or a related rule. */
export interface DeclaredRows {
  readonly name: string
  /** Undefined for the records of a surface. */
  readonly table: string | undefined
  readonly change: ChangeKind | 'none'
  readonly count: Count
  /** Where its chain of links ends. */
  readonly anchor: 'effect' | 'actor'
}

/** What is known while a contract is read from top to bottom: its names, earlier rules and mentions. */
export class Declarations {
  readonly mentions: Mention[] = []
  readonly hasDatabase: boolean
  /** The names of the file's open questions. */
  readonly questions: readonly string[]
  readonly #later: { readonly node: YamlNode; readonly rule: string; readonly column: string }[] = []
  readonly #earlier = new Map<string, DeclaredRows>()
  readonly #explicit = new Map<string, YamlNode>()
  readonly #taken = new Set(['self'])
  readonly #suffixes = new Map<string, number>()
  #templateParts = 0

  /** `names` are the `name` keys of all effects and rules, which default names must avoid. */
  constructor(hasDatabase: boolean, names: readonly YamlNode[], questions: readonly string[]) {
    this.questions = questions
    this.hasDatabase = hasDatabase
    for (const node of names) {
      if (node.text === undefined) continue
      if (this.#taken.has(node.text)) {
        const first = this.#explicit.get(node.text)
        const why = first ? `is already used on line ${first.place.line}` : 'is reserved'
        throw node.refusal('duplicate-name', `the name "${node.text}" ${why}`, 'Choose another name.')
      }
      this.#explicit.set(node.text, node)
      this.#taken.add(node.text)
    }
  }

  defaultName(base: string): string {
    let name = base
    let suffix = this.#suffixes.get(base) ?? 2
    while (this.#taken.has(name)) name = `${base}_${suffix++}`
    this.#suffixes.set(base, suffix)
    this.#taken.add(name)
    return name
  }

  declare(rows: DeclaredRows): void {
    this.#earlier.set(rows.name, rows)
  }

  find(name: string): DeclaredRows | undefined {
    return this.#earlier.get(name)
  }

  earlier(name: string, node: YamlNode): DeclaredRows {
    const rows = this.find(name)
    if (rows) return rows
    const hint = this.#explicit.has(name)
      ? `Rules apply in order: define "${name}" above this one.`
      : suggest(name, [...this.#earlier.keys()])
    throw node.refusal('unknown-rule', `no earlier effect or rule is named "${name}"`, hint)
  }

  /** Notes a reference to a rule further down. False if the file gives no such name. */
  referToLater(node: YamlNode, rule: string, column: string): boolean {
    if (this.#earlier.has(rule) || !this.#explicit.has(rule)) return false
    this.#later.push({ node, rule, column })
    return true
  }

  /** Call it once every rule is declared. */
  resolveLater(): void {
    for (const { node, rule, column } of this.#later)
      this.mention(node, this.earlier(rule, node).table, column)
  }

  /** The count that a rule's rows answer to, which for `with` is the other rule's. */
  governingCount(count: Count): Count {
    return count.kind === 'with' ? (this.find(count.rule)?.count ?? count) : count
  }

  requireDatabase(node: YamlNode, what: string): void {
    if (this.hasDatabase) return
    throw node.refusal(
      'needs-database',
      `${what} needs a database`,
      'Use "kind: database", or add frame.database.',
    )
  }

  /** A placeholder that is used twice doubles all that its `with` entry holds, as an alias does. */
  countTemplateParts(node: YamlNode, count: number): void {
    this.#templateParts += count
    if (this.#templateParts <= YAML_LIMITS.values) return
    throw node.refusal(
      'yaml-too-large',
      `the templates hold more than ${YAML_LIMITS.values} parts`,
      'Make them smaller. A placeholder counts each time that it is used.',
    )
  }

  mention(node: YamlNode, table: string | undefined, column?: string): void {
    if (table === undefined) return
    this.mentions.push({ table, ...(column !== undefined && { column }), line: node.place.line })
  }
}
