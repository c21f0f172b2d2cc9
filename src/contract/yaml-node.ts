import { LosslessNumber } from 'lossless-json'
import { InputError } from '../model/errors.js'
import type { NumberValue } from '../model/value.js'

export type YamlScalar = null | boolean | string | NumberValue

/** `undefined` is a key that is missing, or has nothing after it. */
export type YamlContent = undefined | YamlScalar | YamlNode[] | Map<string, YamlNode>

export interface YamlPlace {
  readonly file: string
  readonly line: number
  readonly path: readonly (string | number)[]
}

/** A value of a YAML file that knows where it stands, so that every refusal can name its line. */
export class YamlNode {
  readonly content: YamlContent
  readonly place: YamlPlace

  constructor(content: YamlContent, place: YamlPlace) {
    this.content = content
    this.place = place
  }

  /** The path as a person reads it: `effects[0].match.id`. */
  get label(): string {
    const steps = this.place.path.map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`))
    // The keys of the actor's map are credentials.
    return steps
      .join('')
      .replace(/^\./, '')
      .replace(/^(actor(?:\[\d+\])?\.map\.).*/s, '$1*')
  }

  /** Whether it holds something other than null. */
  get isSet(): boolean {
    return this.content !== undefined && this.content !== null
  }

  get isMap(): boolean {
    return this.content instanceof Map
  }

  get isList(): boolean {
    return Array.isArray(this.content)
  }

  get scalar(): YamlScalar | undefined {
    return this.content instanceof Map || Array.isArray(this.content) ? undefined : this.content
  }

  /** A string, or a number as it was typed. */
  get text(): string | undefined {
    const { scalar } = this
    if (typeof scalar === 'string') return scalar
    return typeof scalar === 'object' ? scalar?.num : undefined
  }

  get entries(): [string, YamlNode][] {
    return this.content instanceof Map ? [...this.content] : []
  }

  get items(): YamlNode[] {
    return Array.isArray(this.content) ? this.content : []
  }

  /** The items of a list, or else the value alone. */
  get oneOrMore(): YamlNode[] {
    if (this.isList) return this.items
    return this.isSet ? [this] : []
  }

  has(key: string): boolean {
    return this.content instanceof Map && this.content.has(key)
  }

  /** The child, or an empty node on this one's line. */
  get(step: string | number): YamlNode {
    const { content, place } = this
    const child = content instanceof Map ? content.get(String(step)) : this.items[Number(step)]
    return child ?? new YamlNode(undefined, { ...place, path: [...place.path, step] })
  }

  /** Plain data. `number` decides what a bare number becomes. */
  toData(number: (text: string) => unknown): unknown {
    const { content } = this
    if (Array.isArray(content)) return content.map((item) => item.toData(number))
    if (content instanceof Map) {
      return Object.fromEntries(this.entries.map(([key, child]) => [key, child.toData(number)]))
    }
    return typeof content === 'object' && content !== null ? number(content.num) : (content ?? null)
  }

  /** Plain data with exact numbers, as `toValue` and `digestOf` take it. */
  toExactData(): unknown {
    return this.toData((text) => new LosslessNumber(text))
  }

  /** A copy with every string value rewritten. */
  mapText(rewrite: (text: string, node: YamlNode) => string): YamlNode {
    const { content, place } = this
    if (typeof content === 'string') return new YamlNode(rewrite(content, this), place)
    if (Array.isArray(content))
      return new YamlNode(
        content.map((item) => item.mapText(rewrite)),
        place,
      )
    if (!(content instanceof Map)) return this
    return new YamlNode(new Map(this.entries.map(([key, child]) => [key, child.mapText(rewrite)])), place)
  }

  /** The error to throw about this value. */
  refusal(code: string, problem: string, hint: string): InputError {
    const { file, line } = this.place
    return new InputError(code, this.label ? `${this.label}: ${problem}` : problem, hint, { file, line })
  }
}

/** Makes the refusals of one reader, which all have one code. */
export function refusalsWith(code: string): (node: YamlNode, problem: string, hint: string) => InputError {
  return (node, problem, hint) => node.refusal(code, problem, hint)
}
