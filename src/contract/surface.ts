import type { Selector } from './expression.js'
import type { Paging } from './verifier-schema.js'

export interface Connection {
  /** `sqlite:PATH`, `postgres://…` or `mysql://…`. It may hold a password: never print it. */
  readonly url: string
  /** The environment variable that holds the password. */
  readonly passwordEnv?: string
}

interface SurfaceBase {
  readonly timeoutS: number
  readonly dropFields: readonly string[]
  /** The pause between two reads that must agree, and how often to try, where the file sets them. */
  readonly settleS?: number
  readonly settleAttempts?: number
}

interface HttpSurface extends SurfaceBase {
  readonly baseUrl: string
  /** By lower-case name. */
  readonly headers?: Readonly<Record<string, string>>
  /** The file declares that the reply is the whole list. */
  readonly complete: boolean
  /** Each nested value is a field of its own. Unless the file says, that holds for FHIR and not for REST. */
  readonly flatten?: boolean
}

export type Auth =
  | { readonly kind: 'bearer' | 'basic'; readonly env: string }
  | { readonly kind: 'header'; readonly header: string; readonly env: string }

export interface RestSurface extends HttpSurface {
  readonly kind: 'rest'
  readonly recordsPath: string
  /** Null for a bare array. */
  readonly recordsKey: string | null
  readonly pathParams: Selector
  readonly auth?: Auth
  readonly nextPath?: string
  readonly totalPath?: string
  readonly paging?: Paging
  /** Paths of keys beside the records that say nothing about paging. */
  readonly otherKeys?: readonly string[]
}

export interface FhirSurface extends HttpSurface {
  readonly kind: 'fhir'
  readonly resourceType: string
  readonly searchParams: Selector
  readonly accessTokenEnv?: string
  readonly accessToken?: string
  readonly verifyTls: boolean
  readonly fieldPaths: Readonly<Record<string, string>>
}

export interface SqlSurface extends SurfaceBase {
  readonly kind: 'sql'
  readonly connection: Connection
  readonly query: string
  readonly queryParams: Selector
}

export type Surface = RestSurface | FhirSurface | SqlSurface

/** Text that is equal for surfaces that list the same records, whatever they are named. */
export function address(surface: Surface | undefined): string {
  const timing = { timeoutS: undefined, settleS: undefined, settleAttempts: undefined }
  return JSON.stringify({ ...surface, ...timing, dropFields: undefined })
}

/** What the read is given: its path's, search's or query's params. */
export function inputsOf(surface: Surface): Selector {
  if (surface.kind === 'rest') return surface.pathParams
  return surface.kind === 'fhir' ? surface.searchParams : surface.queryParams
}
