import type { InputError } from '../model/errors.js'
import type { YamlNode } from './yaml-node.js'

export type Environment = Readonly<Record<string, string | undefined>>

export interface Expansion {
  readonly root: YamlNode
  /** About the first variable that could not be expanded. The caller may have more pressing refusals. */
  readonly failure: InputError | undefined
}

const REFERENCE = /\$\$\{|\$\{(?:([A-Za-z_]\w*)(?::-((?:(?!\$\{)[^}])*))?\})?/g

/** Fills in `${NAME}` and `${NAME:-fallback}` in one pass, so a variable's own text is never expanded. */
export function expandVariables(written: YamlNode, env: Environment): Expansion {
  let failure: InputError | undefined
  const root = written.mapText((text, node) =>
    text.replace(REFERENCE, (whole, name: string | undefined, fallback: string | undefined) => {
      if (whole === '$${') return '${'
      if (name === undefined) {
        const hint = 'Write ${NAME} or ${NAME:-fallback}, or $${ for the characters themselves.'
        failure ??= node.refusal('variable-syntax', '"${" starts no variable', hint)
        return whole
      }
      const value = Object.hasOwn(env, name) ? env[name] : undefined
      if (fallback !== undefined) return value || fallback
      if (value !== undefined) return value
      const hint = `Set ${name}, or give a fallback: \${${name}:-value}.`
      failure ??= node.refusal('variable-unset', `the environment variable ${name} is not set`, hint)
      return whole
    }),
  )
  return { root, failure }
}
