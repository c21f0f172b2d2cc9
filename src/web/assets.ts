import { readFile } from 'node:fs/promises'
import { html } from '../render/html/markup.js'
import { STYLE } from './style.js'

/** The build, even when this file runs from the sources. */
const SCRIPTS = new URL('../../dist/web/browser/', import.meta.url)
const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><rect width="16" height="16" rx="4" fill="#2456c7"/><path d="M4 8.5l3 3 5-6.5" fill="none" stroke="#fff" stroke-width="2"/></svg>`

/** The page's own files, none of which holds data. */
export async function assetAt(
  path: string,
  token: string,
): Promise<{ type: string; text: string } | undefined> {
  if (path === '') return { type: 'text/html', text: shell(token) }
  if (path === 'style.css') return { type: 'text/css', text: STYLE }
  if (!/^[a-z-]+\.js$/.test(path)) return undefined
  const text = await readFile(new URL(path, SCRIPTS), 'utf8').catch(() => undefined)
  return text === undefined ? undefined : { type: 'text/javascript', text }
}

function shell(token: string): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>readback</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<link rel="stylesheet" href="/${token}/style.css">
<script type="module" src="/${token}/main.js"></script>
<body><noscript>This page needs JavaScript. "readback status" and "readback explain" say the same in a terminal.</noscript></body>
</html>
`.text
}
