import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'

export const root = fileURLToPath(new URL('../..', import.meta.url))
export const read = (page) => readFileSync(join(root, page), 'utf8')

/** The paths of the Markdown files under a folder of the checkout. */
export function pagesUnder(folder) {
  const names = readdirSync(join(root, folder), { recursive: true })
  return names.filter((name) => name.endsWith('.md')).map((name) => join(folder, name))
}

/** A guide's shell commands, as one script. */
export function commandsOf(guide) {
  const blocks = read(`docs/guides/${guide}`).matchAll(/^```sh\n(.*?)^```/gms)
  return [...blocks].map(([, commands]) => commands).join('')
}
