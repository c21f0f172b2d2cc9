export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i
/** Some databases and frameworks store a UUID without its dashes. */
export const UUID_OR_DIGITS = /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i

export function withDashes(digits: string): string {
  return digits.replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-')
}
