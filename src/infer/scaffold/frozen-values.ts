import type { Contract } from '../../contract/contract.js'
import { expressionsOf } from '../../contract/inputs.js'
import type { Demonstration } from './find-save.js'
import { isIdentifier } from './sent-values.js'
import { itemsOf } from '../../model/value.js'
import type { WriteKind } from './write-kind.js'

export interface Frozen {
  readonly misses: readonly string[]
  readonly notes: readonly string[]
}

/** Text that belonged to the demonstration, and that the check holds as a literal. It would stop every other run. */
export function frozenValues(
  contract: Contract,
  kind: WriteKind,
  demonstrations: readonly Demonstration[],
): Frozen {
  const literals = expressionsOf(contract).flatMap((part) =>
    part.is === 'literal' && typeof part.value === 'string' ? [part.value] : [],
  )
  const isPinned = (text: string): boolean => literals.some((literal) => literal.includes(text))
  const texts = (values: readonly unknown[]): string[] =>
    values.filter((value) => typeof value === 'string').filter((text) => text.trim() !== '')
  const isProse = (text: string): boolean => !isIdentifier(text)
  const typed = texts(
    demonstrations.flatMap(({ recording }) =>
      recording.events.map(({ kind: action, text }) => (action === 'type' ? text : undefined)),
    ),
  )
  const prose = kind.params.map(({ name, values }) => ({
    name,
    texts: texts(values.flatMap(itemsOf)).filter(isProse),
  }))
  const params = prose.filter((param) => param.texts.some(isPinned))
  const constants = kind.constants.flatMap(({ name, value }) =>
    texts(itemsOf(value))
      .filter((text) => literals.includes(text))
      .map((text) => ({ name: name || 'the path', text })),
  )
  // One recording cannot show that a sentence is fixed. Where no param is prose, it is most likely the record's content.
  const isContent = (text: string): boolean =>
    demonstrations.length === 1 &&
    (typed.includes(text) ||
      (text.split(/\s+/).length > 2 && prose.every((param) => param.texts.length === 0)))
  const advice = 'record it with --param, or record the save again with another value'
  return {
    misses: [
      ...params.map(({ name }) => `the demonstrated value of the param ${name} is frozen as a literal`),
      ...constants
        .filter(({ text }) => isContent(text))
        .map(({ name }) => `the demonstrated value of ${name} is frozen as a literal: ${advice}`),
    ],
    notes: constants
      .filter(({ text }) => isProse(text) && !isContent(text))
      .map(({ name }) => `the text that the save sent in ${name} is pinned; if it varies, ${advice}`),
  }
}
