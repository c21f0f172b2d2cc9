import type { z } from 'zod'
import type { Params } from '../model/value.js'
import type { placeholderSchema, requestSchema, stepSchema } from './bundle-schema.js'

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

export type Step = Readonly<z.output<typeof stepSchema>>
export type Anchor = NonNullable<Step['anchor']>
export type IdentityTemplate = NonNullable<Anchor['identity_template']>
export type BundleRequest = Readonly<z.output<typeof requestSchema>>

/** A field that takes a param's value. */
export type Placeholder = Readonly<z.output<typeof placeholderSchema>>

export const BUNDLE_FILE = 'workflow.json'
export const BUNDLE_SCHEMA = 'readback.bundle/1'

export const isSaveStep = ({ risk }: Step): boolean => risk === 'irreversible'
export const stepIdOf = (line: number): string => `step_${String(line).padStart(3, '0')}`

/** The params that a person named or typed, with their recorded values. */
export function declaredParams({ params, fieldParams }: Bundle): Params {
  return Object.fromEntries(Object.entries(params).filter(([name]) => !fieldParams.includes(name)))
}
