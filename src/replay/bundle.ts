import type { Params } from '../model/value.js'

/** A recorded save that can be done again. Steps and requests keep the keys of `workflow.json`. */
export interface Bundle {
  /** Its `workflow.json`, for messages. */
  readonly file?: string
  readonly name: string
  readonly recordingId?: string
  readonly surface: string
  readonly appUrl?: string
  readonly viewport?: readonly [number, number]
  /** Every param with its recorded value, which a run that does not give it uses. */
  readonly params: Params
  /** The params that nobody declared: they are only fields of a request. */
  readonly fieldParams: readonly string[]
  /** Idempotency keys. A run that does not give one gets a new one. */
  readonly freshParams: readonly string[]
  readonly secretParams: readonly string[]
  readonly steps: readonly Step[]
  readonly requests: readonly BundleRequest[]
  /** It is a `program` graph, of which `steps` is only a listing. */
  readonly isProgram: boolean
  readonly warnings: readonly string[]
}

export interface Step {
  readonly id: string
  readonly action: string
  readonly anchor?: Anchor
  readonly text?: string
  /** Of a select that takes several. */
  readonly values?: readonly string[]
  readonly param?: string
  readonly secret?: boolean
  readonly key?: string
  readonly modifiers?: readonly string[]
  readonly scroll_dx?: number
  readonly scroll_dy?: number
  /** Where `navigate` goes. */
  readonly url?: string
  /** Of the page on which it was typed. A secret is typed nowhere else. By default the app's. */
  readonly origin?: string
  /** What to do with the page's own confirm box, if the step opens one. */
  readonly dialog?: 'accept' | 'dismiss'
  /** `irreversible` marks a step that saves. */
  readonly risk?: string
  readonly timeout_s?: number
  readonly identity_armed?: boolean
  readonly guard?: unknown
}

export interface Anchor {
  readonly structural?: Structural
  readonly click_point?: readonly [number, number]
  readonly structured_identity?: string
  readonly identity_template?: IdentityTemplate
  readonly context_text?: string
  readonly identifier_crop?: string
}

export interface Structural {
  readonly selector?: string
  readonly role?: string
  readonly name?: string
  readonly frame_path?: readonly string[]
  /** The element's own name may be all that tells its row from the next, so it is compared too. */
  readonly in_row?: boolean
}

export interface IdentityTemplate {
  readonly salt?: string
  readonly structured?: string
  readonly structured_params?: readonly string[]
}

export interface BundleRequest {
  readonly method: string
  readonly url: string
  /** What the app answered when it was recorded. */
  readonly status?: number
  readonly request_type?: string
  readonly form?: readonly (readonly [name: string, value: string])[]
  readonly body?: string
  /** How it signed in: a scheme of Authorization, `cookie`, or a header's name. */
  readonly auth?: string
  /** The placeholders, under the key that stored bundles have. */
  readonly slots: readonly Placeholder[]
  /** Why it cannot be sent again. */
  readonly unreplayable?: string
}

export interface FieldPlace {
  readonly in: 'path' | 'query' | 'body'
  /** A segment's position, a name, or a dotted path into JSON. */
  readonly field: string
}

/** A field that takes a param's value. */
export interface Placeholder extends FieldPlace {
  readonly param: string
  /** Text that comes before the value, such as `Patient/`. */
  readonly prefix?: string
}

export const BUNDLE_FILE = 'workflow.json'
export const BUNDLE_SCHEMA = 'readback.bundle/1'

export const isSaveStep = ({ risk }: Step): boolean => risk === 'irreversible'
export const stepIdOf = (line: number): string => `step_${String(line).padStart(3, '0')}`

/** The params that a person named or typed, with their recorded values. */
export function declaredParams({ params, fieldParams }: Bundle): Params {
  return Object.fromEntries(Object.entries(params).filter(([name]) => !fieldParams.includes(name)))
}
