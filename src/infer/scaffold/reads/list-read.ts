import type { Row } from '../../../model/value.js'

/** A list's records around one save. `before` is absent where the recording does not show it. */
export interface ListAroundSave {
  readonly before?: readonly Row[] | undefined
  readonly after: readonly Row[]
}

/** A list of records that a check could read. */
export interface ListRead {
  /** It need not be unique. */
  readonly name: string
  readonly source: 'rest' | 'fhir' | 'sql'
  /** Of a recorded FHIR search, whose rows hold every value under its field path. */
  readonly resourceType?: string | undefined
  /** Its keys in `verifier.surfaces`, given the fields that the check names. */
  section(fields: readonly string[]): Readonly<Record<string, unknown>>
  /** In the order of the recordings. */
  readonly sightings: readonly ListAroundSave[]
  /** The params that choose its records. */
  readonly scope: readonly string[]
  /** The values in its address that no param accounts for. */
  readonly pinned: readonly string[]
  /** Why it cannot be relied on. */
  readonly problem?: string | undefined
  /** Lists of one reply share it. */
  readonly address: string
  /** A person chose it, so that it is never left out. */
  readonly reviewed?: boolean
}
