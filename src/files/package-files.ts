import { readFileSync } from 'node:fs'

const ROOT = new URL('../../', import.meta.url)

export function packageVersion(): string {
  return (JSON.parse(readFileSync(new URL('package.json', ROOT), 'utf8')) as { version: string }).version
}

/** The comment that points an editor to the installed JSON Schema. It is absolute, since generated files get moved. */
export function schemaComment(file: 'verify' | 'shadow'): string {
  return `# yaml-language-server: $schema=${new URL(`schemas/${file}.schema.json`, ROOT).href}`
}
