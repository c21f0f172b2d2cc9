/** The stored value is certainly the sent one, in the column's own spelling. */
export const SAME = 'same'

/** The column may have made the stored value of the sent one, but something is lost or there is no telling. */
export interface KeptDoubt {
  /** It follows the column's name in a sentence. */
  readonly cause: string
  readonly advice: string
  /** Many other values would raise it too, so it says nothing of a row that did not move. */
  readonly isWide?: boolean
}

export type Kept = typeof SAME | KeptDoubt

export function respelled(isWide = false): KeptDoubt {
  return {
    cause: 'may hold the intended value in a spelling of its own',
    advice: 'Look at the row, or send the value as the server prints it',
    isWide,
  }
}
