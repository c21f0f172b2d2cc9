/** The scaffold speaks of recordings, and of its own flags. */
export function inPlainWords(advice: string): string {
  return advice
    .replace(/^Record with --actor ID/, 'Teach with --actor ID')
    .replace(/(^|[.;] )Record /g, '$1Show ')
    .replace(/\brecording(s?)\b/g, 'example$1')
    .replace(/\b([Aa]) example/g, '$1n example')
}
