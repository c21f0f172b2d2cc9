import { type ExpressionForm, VALUE_FORMS } from './expression.js'
import type { DeclaredRows, Declarations } from './scope.js'
import { refusalsWith } from './yaml-node.js'

/** Where an expression stands, which decides what it may be. */
export interface ExpressionSite {
  readonly scope: Declarations
  /** For messages: "a link". */
  readonly where: string
  readonly forms: readonly ExpressionForm[]
  /** It is an entry of `columns`, which may be optional and may refer to a later rule. */
  readonly allowsOptional?: boolean
  readonly isInDocument?: boolean
  /** The effect or rule that it belongs to. */
  readonly owner?: Omit<DeclaredRows, 'anchor'>
}

export const invalid = refusalsWith('invalid-expression')

export function inside(position: ExpressionSite, form: ExpressionForm): ExpressionSite {
  const forms = position.forms.filter((allowed) => [...VALUE_FORMS, 'total', 'difference'].includes(allowed))
  if (form === 'pattern') forms.push('clock', 'fresh', 'like')
  return { ...position, forms, allowsOptional: false, where: `a ${form} in ${position.where}` }
}
