import { readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'

/** A COMMAND that posts each body to `url`, or through the proxy. With `paced`, it awaits each episode. */
export function poster({ url, path, bodies, headers = {}, paced }) {
  const job = JSON.stringify({ url, path, bodies, headers, paced })
  return ['--', process.execPath, new URL('post.mjs', import.meta.url).pathname, job]
}

/** The text of every file under those folders, by its path. */
export function textsUnder(dir, ...folders) {
  const paths = folders.flatMap((folder) =>
    readdirSync(join(dir, folder), { recursive: true }).map((name) => join(folder, name)),
  )
  return Object.fromEntries(
    paths
      .filter((path) => statSync(join(dir, path)).isFile())
      .map((path) => [path, readFileSync(join(dir, path), 'utf8')]),
  )
}
