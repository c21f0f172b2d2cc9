/** What `action` gives, or undefined if it throws. It is for failures whose cause makes no difference. */
export function orNothing<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch {
    return undefined
  }
}
