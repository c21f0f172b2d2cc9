import { createHmac } from 'node:crypto'
import { cell, isList, type Params } from '../model/value.js'
import type { Described } from '../recording/browser/describe-script.js'
import type { IdentityTemplate, Step } from './bundle.js'
import { textsOf } from './request-fields.js'

/** The roles of elements that are a record by themselves, so that their name identifies it. */
export const RECORD_ROLES: readonly string[] = ['row', 'listitem', 'option', 'treeitem']

export function isApplicable({ anchor, action }: Step): boolean {
  return anchor !== undefined && action !== 'wait' && action !== 'scroll'
}

export function isArmed(step: Step): boolean {
  const { context_text, structured_identity, identity_template = {}, identifier_crop } = step.anchor ?? {}
  const hasEvidence =
    context_text || structured_identity || identifier_crop || Object.keys(identity_template).length > 0
  return isApplicable(step) && step.identity_armed !== false && Boolean(hasEvidence)
}

/** Whether its evidence is text of the page, and not pixels or OCR. */
export function isCheckable({ anchor }: Step): boolean {
  return Boolean(
    anchor?.structured_identity || (anchor?.identity_template?.structured && anchor.identity_template.salt),
  )
}

/** The params whose value the text holds. */
export function paramsIn(text: string, params: Params): string[] {
  return Object.keys(params).filter((name) => withPlaceholders(text, [name], params) !== fold(text))
}

/** Stands for a record's text without holding it. */
export function templateOf(text: string, params: Params, salt: string): IdentityTemplate {
  const names = paramsIn(text, params)
  return { salt, structured: hashOf(withPlaceholders(text, names, params), salt), structured_params: names }
}

/** Whether the element belongs to the recorded record or, where params name it, to the one that this run names. */
export function isRightRecord(
  step: Step,
  live: Pick<Described, 'identity' | 'role' | 'name'>,
  recorded: Params,
  run: Params,
): boolean {
  const { structured_identity: text, identity_template: template, structural } = step.anchor ?? {}
  const same = (then: string, now: string): boolean => {
    const names = paramsIn(then, recorded)
    return withPlaceholders(then, names, recorded) === withPlaceholders(now, names, run)
  }
  if (structural?.in_row && !same(structural.name ?? '', live.name ?? '')) return false
  if (!isArmed(step)) return true
  const shown = [live.identity, RECORD_ROLES.includes(live.role ?? '') ? live.name : undefined]
  return shown.some((now) => {
    if (!now) return false
    if (text) return same(text, now)
    const { salt = '', structured, structured_params: names = [] } = template ?? {}
    return hashOf(withPlaceholders(now, names, run), salt) === structured
  })
}

function fold(text: string): string {
  // Through upper case, so that ß is ss, as in full case folding.
  return text.replace(/\s+/g, ' ').trim().toUpperCase().toLowerCase().replaceAll('ς', 'σ')
}

function withPlaceholders(text: string, names: readonly string[], params: Params): string {
  const values = names.flatMap((name) => {
    const param = cell(params, name)
    const value = param === undefined || isList(param) ? '' : fold(textsOf(param).join())
    return value ? [{ name, value }] : []
  })
  if (values.length === 0) return fold(text)
  // Cells are not separated, so a long value may touch its neighbours. A short one must stand alone.
  const patterns = values
    .sort((a, b) => b.value.length - a.value.length)
    .map(({ value }) => {
      const literal = value.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')
      return value.length >= 4 ? literal : `(?<![\\p{L}\\p{N}])${literal}(?![\\p{L}\\p{N}])`
    })
  return fold(text).replace(new RegExp(patterns.join('|'), 'gu'), (found) =>
    fold(`__OPENADAPT_PARAM_${values.find(({ value }) => value === found)?.name}__`),
  )
}

function hashOf(folded: string, salt: string): string {
  return createHmac('sha256', Buffer.from(salt, 'hex')).update(folded).digest('hex').slice(0, 16)
}
