import { spelled } from '../../contract/route-params.js'
import { type Param, type Params } from '../../model/value.js'
import type { RecordedEvent } from '../recording.js'
import { isCredential } from '../../model/secret-names.js'
import type { PageAction } from './listen-script.js'

/** An action, and when it reached the recorder, in seconds. */
export interface TimedAction extends PageAction {
  readonly at: number
  dialog?: 'accept' | 'dismiss'
}

/** The kind of the earlier action that each of these kinds continues. */
const CONTINUES: Record<string, string> = {
  type: 'type',
  select_option: 'select_option',
  double_click: 'click',
}

/** Keeps one action for a field that is typed in key by key, and one for a double click. */
export function addAction(actions: TimedAction[], action: TimedAction): void {
  const last = actions.at(-1)
  const continues = last?.kind === CONTINUES[action.kind]
  if (!last || !continues || placeOf(last) !== placeOf(action)) actions.push(action)
  else actions[actions.length - 1] = { ...action, at: last.at, element: last.element }
}

/** What was typed into password fields, and fields named like one. */
export function passwordsOf(actions: readonly PageAction[]): string[] {
  return actions.flatMap(({ kind, field = '', text = '', isPassword }) =>
    kind === 'type' && text !== '' && (isPassword || isCredential(field, text)) ? [text] : [],
  )
}

export interface Timing {
  /** What was typed before this only served to sign in. */
  readonly signedInAt: number
  readonly endedAt: number
}

/** The lines of `events.jsonl`, and the params: the given ones, and one for each other field that was filled. */
export function eventsOf(
  actions: readonly TimedAction[],
  given: Params,
  { signedInAt, endedAt }: Timing,
): { events: RecordedEvent[]; params: Params; secretParams: string[] } {
  const passwords = passwordsOf(actions)
  const taken = new Map<string, Param>(Object.entries(given))
  const secretParams = new Set<string>()
  const isSecret = (action: TimedAction): boolean =>
    action.isPassword === true || passwords.includes(action.text ?? '')
  const nameOf = (action: TimedAction, at: number): string | undefined => {
    const value = action.values ?? action.text
    if (value === undefined) return undefined
    const own = fieldName(action)
    const matching = Object.entries(given).flatMap(([name, param]) =>
      spelled(param) === spelled(value) ? [name] : [],
    )
    const isOverwritten = actions
      .slice(at + 1)
      .some((later) => later.kind === action.kind && placeOf(later) === placeOf(action))
    if (!isSecret(action) && (isOverwritten || (action.at < signedInAt && matching.length === 0)))
      return undefined
    // Fields that hold the same by chance are told apart by their names.
    const namesake = actions.some(
      (other) =>
        other !== action &&
        matching.includes(fieldName(other)) &&
        spelled(other.values ?? other.text ?? null) === spelled(value),
    )
    if (matching.includes(own)) return own
    if (matching.length === 1 && !namesake) return matching[0]
    let name = own
    for (let n = 2; spelled(taken.get(name) ?? value) !== spelled(value); n++) name = `${own}_${n}`
    taken.set(name, value)
    return name
  }
  const events = actions.map((action, i): RecordedEvent => {
    const { kind, element, framePath = [], x, y, text, values, key, modifiers, dialog, url, title } = action
    const [param, secret, next] = [nameOf(action, i), isSecret(action), actions[i + 1]]
    if (secret && param !== undefined) secretParams.add(param)
    const { selector, role, name, identity, inRow } = element ?? {}
    return {
      i,
      kind,
      // All that an action caused lies before the next one.
      t: Math.floor(1e6 * (next?.at ?? endedAt) - 1) / 1e6,
      x,
      y,
      structural: element && {
        selector,
        role,
        name,
        ...(framePath.length > 0 && { frame_path: framePath }),
        ...(inRow && { in_row: true }),
      },
      structured_identity: identity,
      ...(secret ? { secret } : { text, values }),
      param,
      key,
      modifiers,
      dialog,
      ...(kind === 'navigate' ? { url } : { url_before: url, title_before: title }),
    }
  })
  const params = Object.fromEntries([...taken].filter(([name]) => !secretParams.has(name)))
  return { events, params, secretParams: [...secretParams] }
}

const placeOf = ({ url, framePath, element }: PageAction): string =>
  JSON.stringify([url.split('?')[0], framePath, element?.selector])

/** `subject` for `issue[subject]`. */
function fieldName({ field = '' }: PageAction): string {
  const last = field.split(/[.[\]]/).findLast((part) => !/^\d*$/.test(part)) ?? ''
  return last.trim().replace(/[^\p{L}\p{N}_-]+/gu, '_') || 'text'
}
