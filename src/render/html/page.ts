import { type Content, html, render } from './markup.js'
import { STYLE } from './style.js'

export interface HtmlPage {
  readonly title: string
  readonly subtitle?: Content
}

/** A whole report: one file, with no script, that loads nothing. */
export function page(heading: HtmlPage, body: Content): string {
  return pageStart(heading) + render(body) + PAGE_END
}

/** With `PAGE_END`, for a page that is too long to build in memory. */
export function pageStart({ title, subtitle }: HtmlPage): string {
  const head = html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>`
  const top = html`<main><h1>${title}</h1><p class="soft">${subtitle}</p>`
  return `${head.text}\n<style>${STYLE}</style>\n${top.text}\n`
}

export const PAGE_END = '\n</main>\n</html>\n'
