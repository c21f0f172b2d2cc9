import type { Failure, Verdict } from '../views.js'
import { type Child, h } from './dom.js'
import type { Shell } from './screen.js'

export type Tone = 'good' | 'bad' | 'warn' | 'info' | 'plain'

export const VERDICTS: Readonly<Record<Verdict, { label: string; tone: Tone }>> = {
  CONFIRMED: { label: 'Confirmed', tone: 'good' },
  REFUTED: { label: 'Refuted', tone: 'bad' },
  INDETERMINATE: { label: 'Indeterminate', tone: 'warn' },
}

const NAME_KEY = 'readback-name'
const NUMBERS = new Intl.NumberFormat('en')
const TIMES = new Intl.DateTimeFormat(undefined, { timeStyle: 'medium' })
const DAYS = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' })

export function number(count: number): string {
  return NUMBERS.format(count)
}

export function counted(count: number, noun: string): string {
  return `${number(count)} ${noun}${count === 1 ? '' : 's'}`
}

/** Reasons are written as clauses. One that starts with a name keeps that name's spelling. */
export function sentence(text: string): string {
  const start = /^(an?|the|no|its?|this|that|there|in|some|more|what|cannot|part|writes?) /.test(text)
  return `${start ? text[0]!.toUpperCase() + text.slice(1) : text}${/[.?!]$/.test(text) ? '' : '.'}`
}

export function time(iso: string): HTMLElement {
  const date = new Date(iso)
  if (Number.isNaN(date.getTime())) return h('span', {}, iso)
  const isToday = date.toDateString() === new Date().toDateString()
  return h('time', { datetime: iso, title: iso }, (isToday ? TIMES : DAYS).format(date))
}

/** Each tone has a shape as well as a colour. */
export function icon(tone: Tone, label?: string): HTMLElement {
  return h(
    `span.icon.${tone}`,
    label ? { role: 'img', 'aria-label': label, title: label } : { 'aria-hidden': 'true' },
  )
}

export function badge({ label, tone }: { label: string; tone: Tone }): HTMLElement {
  return h(`span.badge.${tone}`, {}, icon(tone), label)
}

export function heading(...content: Child[]): HTMLElement {
  return h('h1', { tabindex: -1 }, content)
}

export function section(title: string, note: Child, ...content: Child[]): HTMLElement {
  return h('section', { 'data-key': title }, h('h2', {}, title), note && h('p.soft', {}, note), content)
}

export function callout(tone: Tone, title: string, ...content: Child[]): HTMLElement {
  return h(`div.callout.${tone}`, { 'data-key': title }, h('strong', {}, title), content)
}

export function failure(found: Failure | undefined): Child {
  return (
    found &&
    h('div.callout.bad', { role: 'alert' }, h('strong', {}, sentence(found.problem)), h('p', {}, found.hint))
  )
}

export function empty(title: string, ...content: Child[]): HTMLElement {
  return h('div.empty', {}, heading(title), content)
}

/** On a phone, a table of more than two columns stacks each row's cells under their `data-label`. */
export function table(headings: readonly string[], rows: readonly HTMLElement[]): HTMLElement {
  const head = h(
    'tr',
    {},
    headings.map((text) => h('th', { scope: 'col' }, text)),
  )
  return h(
    `table.cells${headings.length > 2 ? '.stacks' : ''}`,
    {},
    h('thead', {}, head),
    h('tbody', {}, rows),
  )
}

export function item(href: string, isCurrent: boolean, ...content: Child[]): HTMLElement {
  return h('a.item', { href, 'aria-current': isCurrent && 'true' }, content)
}

/** A busy button stays focusable, so that a keyboard does not lose its place. */
export function button(
  shell: Shell,
  action: string,
  label: string,
  attributes: { onclick?: () => void; primary?: boolean } = {},
): HTMLElement {
  const { onclick, primary } = attributes
  const isBusy = shell.busy === action
  const state = {
    type: onclick ? 'button' : 'submit',
    'aria-disabled': shell.busy !== undefined && 'true',
    // A double click, or a key that is held down, would answer for a write that nobody has seen yet.
    onclick: (event: Event) => void ((event as MouseEvent).detail < 2 && onclick?.()),
    onkeydown: (event: Event) =>
      void (
        (event as KeyboardEvent).repeat &&
        (event as KeyboardEvent).key === 'Enter' &&
        event.preventDefault()
      ),
  }
  return h(`button.button${primary ? '.primary' : ''}${isBusy ? '.busy' : ''}`, state, label)
}

/** A form whose fields go to `work`, as the action of that name. */
export function form(
  shell: Shell,
  action: string,
  work: (field: (name: string) => string) => Promise<string>,
  ...content: Child[]
): HTMLElement {
  const onsubmit = (event: Event): void => {
    event.preventDefault()
    const data = new FormData(event.currentTarget as HTMLFormElement)
    shell.act(action, () => work((name) => data.get(name) as string))
  }
  return h('form', { 'data-key': action, onsubmit }, content, failure(shell.failureOf(action)))
}

/** The field `by`, which remembers what was typed into it. */
export function nameField(): HTMLElement {
  const oninput = ({ target }: Event): void =>
    sessionStorage.setItem(NAME_KEY, (target as HTMLInputElement).value)
  const value = sessionStorage.getItem(NAME_KEY) ?? ''
  const input = h('input', {
    name: 'by',
    required: true,
    maxlength: 200,
    autocomplete: 'name',
    value,
    oninput,
  })
  return h('label.field', {}, 'Your name', input)
}

export function proxyLink(url: string | undefined): Child {
  return url ? h('a', { href: url, target: '_blank', rel: 'noreferrer' }, url) : 'the proxy'
}
