import { stringify } from 'yaml'
import { numberIfExact } from '../../contract/parse-contract.js'
import { readActor } from '../../contract/route-actor.js'
import { readYaml } from '../../contract/yaml-document.js'
import { writeAtomic } from '../../files/write-atomic.js'
import { tellActor } from '../../gateways/shadow/tell-actor.js'
import { withoutVariables } from '../../infer/scaffold/scaffold-yaml.js'
import type { Project } from '../../kinds/project.js'
import type { Credential } from '../../kinds/sessions.js'
import { digestOf } from '../../model/digest.js'
import type { Headers } from '../../model/request.js'
import type { Catalog, RowReader } from '../../sources/source.js'
import { exclusively } from '../private-files.js'
import { withKey } from '../yaml-keys.js'
import { carriersIn, credentialsIn } from './carriers.js'
import { type RuleKeys, rulesFor } from './find-rule.js'

export interface Sender {
  readonly actor: string | undefined
  /** Empty where a rule tells the actor. */
  readonly credentials: Credential[]
}

/** Tells who sent a write. Where no rule of `readback.yaml` does, it looks for one, and adds it there. */
export class ActorFinder {
  readonly #project: Project
  readonly #given: string | undefined
  readonly #onRule: (rule: RuleKeys) => void
  /** The digests of the credentials that were looked for in vain. */
  readonly #unknown = new Set<string>()
  #wasNeeded = false

  /** `given` is the actor of every write, where a person has said so. */
  constructor(project: Project, given: string | undefined, onRule: (rule: RuleKeys) => void) {
    this.#project = project
    this.#given = given
    this.#onRule = onRule
  }

  async tell(headers: Headers, source: RowReader & Catalog): Promise<Sender> {
    const reader = { tables: source.tables, read: source.read.bind(source) }
    const node = (await this.#project.settings()).root.get('actor')
    const setting = node.isSet ? readActor(node) : []
    const told = await tellActor(setting, headers, reader)
    const isFixed = typeof setting === 'string'
    if ('actor' in told && !isFixed) return { actor: this.#given ?? told.actor, credentials: [] }

    const carriers = carriersIn(headers)
    const digest = digestOf(carriers.map(({ value }) => value))
    const known = this.#given ?? (isFixed ? setting : undefined)
    if (!this.#unknown.has(digest)) {
      for await (const rule of rulesFor(carriers, reader, known)) {
        const tried = await tellActor(
          readActor(readYaml(stringify({ rule }), '').get('rule')),
          headers,
          reader,
        )
        if (!('actor' in tried) || (known !== undefined && tried.actor !== known)) continue
        await this.#write((rules) => [...rules, withoutVariables(rule)])
        this.#onRule(rule)
        return { actor: tried.actor, credentials: [] }
      }
    }
    this.#unknown.add(digest)
    this.#wasNeeded = true
    return { actor: known, credentials: credentialsIn(headers) }
  }

  /** With nothing else to go by, the given actor is the project's. Returns it, if it was written. */
  async keepGiven(): Promise<string | undefined> {
    if (
      this.#given === undefined ||
      !this.#wasNeeded ||
      (await this.#project.settings()).root.get('actor').isSet
    )
      return undefined
    await this.#write(() => withoutVariables(this.#given))
    return this.#given
  }

  #write(change: (rules: unknown[]) => unknown): Promise<void> {
    return exclusively(this.#project, async () => {
      const { text, written } = await this.#project.settings()
      const rules = written.get('actor').oneOrMore.filter(({ isMap }) => isMap)
      await writeAtomic(
        this.#project.file,
        withKey(text, 'actor', change(rules.map((rule) => rule.toData(numberIfExact))), 3),
      )
    })
  }
}
