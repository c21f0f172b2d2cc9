import type { Save } from './draft.js'
import type { Demonstration } from './find-save.js'

const CONTROL = /<(?:input|select|textarea)\b[^>]*>/gi
const NAME = /\sname\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))/i
const MAY_BE_UNSENT = /\stype\s*=\s*["']?checkbox|^<select\b.*\smultiple\b/is

/** For a save that posts a form: its boxes and lists that sent nothing, if the recording has the form's page. */
export function formOf({ recording, save }: Demonstration): Save['form'] {
  if (!save?.exchange.form) return undefined
  const sent = new Set(save.exchange.form.map(([name]) => name))
  const forms = recording.exchanges
    .filter(({ seq }) => seq < save.exchange.seq)
    .flatMap(({ response_text: page }) => page?.split(/<form\b/i).slice(1) ?? [])
    .map((form) =>
      [...form.matchAll(CONTROL)].map(([tag]) => ({ tag, name: NAME.exec(tag)?.slice(1).join('') ?? '' })),
    )
  const shared = (controls: readonly { name: string }[]): number =>
    new Set(controls.map(({ name }) => name).filter((name) => sent.has(name))).size
  const [form] = forms.sort((a, b) => shared(b) - shared(a))
  if (!form || shared(form) * 2 <= sent.size) return {}
  const unsent = form.filter(({ tag, name }) => MAY_BE_UNSENT.test(tag) && !sent.has(name))
  // Of `issue[is_private]`, only the last part names the column.
  return {
    unsent: unsent.flatMap(({ name }) => name.split(/[.[\]-]+/).findLast((part) => /\D/.test(part)) ?? []),
  }
}
