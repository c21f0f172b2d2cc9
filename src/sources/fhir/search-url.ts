import type { FhirSurface } from '../../contract/surface.js'
import { type Expression, within } from '../../contract/expression.js'
import { UnreadableError } from '../../model/errors.js'
import { cell, textOf, type Value } from '../../model/value.js'
import { below } from '../http/address.js'

const SYSTEM_AND_CODE = /^(https?:\/\/|urn:)[^|\s]+\|[^|]+$/

export function searchUrl(base: URL, surface: FhirSurface, values: Readonly<Record<string, Value>>): URL {
  const names = new Set([...Object.keys(surface.searchParams), ...Object.keys(values)])
  const terms = [...names].map((name) => {
    const text = textOf(cell(values, name) ?? '')
    // A server ignores an empty parameter, and would answer with everybody's records.
    if (text === '') throw new UnreadableError(`the search parameter "${name}" has no value`)
    const value = escaped(text, cell(surface.searchParams, name))
    return `${encodeURIComponent(name).replaceAll('%3A', ':')}=${encodeURIComponent(value)}`
  })
  return below(base, `${surface.resourceType}?${terms.join('&')}`)
}

/** Separators that the contract itself spells are search syntax; those that a param brings are data. */
function escaped(text: string, expression: Expression | undefined): string {
  const literals = (expression ? within(expression) : []).map((part) =>
    part.is === 'literal' ? textOf(part.value ?? '') : '',
  )
  const syntax = literals.join('') + (SYSTEM_AND_CODE.test(text) ? '|' : '')
  return text.replace(/[\\,$|]/g, (character) => (syntax.includes(character) ? character : `\\${character}`))
}
