import { printable } from '../terminal.js'

/** Text that is already HTML. Only `html` makes it, so that nothing reaches a page unescaped. */
export class Markup {
  readonly text: string

  private constructor(text: string) {
    this.text = text
  }

  static of(strings: TemplateStringsArray, ...parts: readonly Content[]): Markup {
    return new Markup(strings.reduce((text, string, at) => text + render(parts[at - 1]) + string))
  }
}

/** `undefined` and `false` are nothing, so that a condition can stand in a template. */
export type Content = Markup | string | number | undefined | false | readonly Content[]

/** A template tag that escapes all that is put into it. Put attribute values in double quotes. */
export const html = Markup.of

export function render(content: Content): string {
  if (content === undefined || content === false) return ''
  if (content instanceof Markup) return content.text
  if (typeof content === 'object') return content.map(render).join('')
  return printable(String(content)).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`)
}
