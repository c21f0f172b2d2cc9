// Each library escapes a text in its own way: an apostrophe is `&#39;` in Rails, `&#x27;` in Django and `&#039;` in PHP.

const ENTITIES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  "'": '&#39;',
}

export function escapedForHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character)
}

export function escapedForJson(text: string): string {
  return JSON.stringify(text).slice(1, -1)
}

/** For each transform that escapes, a text with its escapes spelled as that transform spells them. */
export const RESPELLED = {
  html: (text: string): string =>
    text.replace(/&(?:#(\d{1,6})|#x([\da-f]{1,5})|apos);/gi, (_, decimal?: string, hex?: string) =>
      escapedForHtml(String.fromCodePoint(decimal ? Number(decimal) : Number.parseInt(hex ?? '27', 16))),
    ),
  // An escaped backslash is matched too, so that what follows it is not taken for an escape.
  json_text: (text: string): string =>
    text.replace(/(?:\\u[\da-fA-F]{4}|\\[\\/])+/g, (run) => escapedForJson(JSON.parse(`"${run}"`) as string)),
}
