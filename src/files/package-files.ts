import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { writeAtomic } from './write-atomic.js'

const ROOT = new URL('../../', import.meta.url)

export function packageVersion(): string {
  return (JSON.parse(readFileSync(new URL('package.json', ROOT), 'utf8')) as { version: string }).version
}

/**
 * Copies a JSON Schema into `folder`, and gives the comment that points an editor to it. The installed
 * one has a path that is this machine's, and so has no place in a file that is committed.
 */
export async function schemaBeside(folder: string, file: 'verify' | 'shadow'): Promise<string> {
  const name = `${file}.schema.json`
  await writeAtomic(join(folder, `.${name}`), readFileSync(new URL(`schemas/${name}`, ROOT)))
  return `# yaml-language-server: $schema=./.${name}`
}
