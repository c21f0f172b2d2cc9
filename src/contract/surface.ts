import type { Selector } from './expression.js'

export interface Connection {
  /** `sqlite:PATH`, `postgres://…` or `mysql://…`. It may hold a password: never print it. */
  readonly url: string
  /** The environment variable that holds the password. */
  readonly passwordEnv?: string
}

interface SurfaceBase {
  readonly timeoutS: number
  readonly dropFields: readonly string[]
}

export type Auth =
  | { readonly kind: 'bearer' | 'basic'; readonly env: string }
  | { readonly kind: 'header'; readonly header: string; readonly env: string }

export interface RestSurface extends SurfaceBase {
  readonly kind: 'rest'
  readonly baseUrl: string
  readonly recordsPath: string
  /** Null for a bare array. */
  readonly recordsKey: string | null
  readonly pathParams: Selector
  readonly auth?: Auth
  readonly nextPath?: string
  readonly totalPath?: string
  /** The file declares that the reply is the whole list. */
  readonly complete: boolean
}

export interface FhirSurface extends SurfaceBase {
  readonly kind: 'fhir'
  readonly baseUrl: string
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
