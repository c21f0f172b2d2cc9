import type { RoutePattern } from './route.js'

/** Any other word may be somebody's name, and so is shown only if a route spells it out. */
const COMMON_WORDS = (
  'add admin api auth change comments create delete edit graphql login logout new remove rest rpc save ' +
  'search session sessions settings signin submit token tokens update upload user users v1 v2 v3 v4'
).split(' ')

/** The path with no value in it: a named group shows as `{name}`, and any other unknown segment as `*`. */
export function maskedPath(
  routes: readonly RoutePattern[],
  route: RoutePattern | undefined,
  method: string,
  path: string,
): string {
  const known = new Set(route ? wordsOf(route) : [...routes.flatMap(wordsOf), ...COMMON_WORDS])
  const mask = (text: string): string => text.replace(/[^/.]+/g, (word) => (known.has(word) ? word : '*'))
  const line = `${method} ${path}`
  const groups = Object.entries<[number, number] | undefined>(
    (route && new RegExp(route.write, 'd').exec(line)?.indices?.groups) ?? {},
  )
  let masked = ''
  let at = method.length + 1
  for (const [name, span] of groups) {
    if (!span || span[1] <= at) continue
    masked += `${mask(line.slice(at, Math.max(at, span[0])))}{${name}}`
    at = span[1]
  }
  return masked + mask(line.slice(at))
}

/** The path with `*` for each segment that has a long random run in it. Numbers, UUIDs and slugs have none. */
export function withoutTokens(path: string): string {
  const isRandom = (run: string): boolean => /\D/.test(run) && /\d|[a-z][A-Z]/.test(run)
  return path.replace(/[^/]+/g, (segment) =>
    segment.match(/[A-Za-z\d]{16,}/g)?.some(isRandom) ? '*' : segment,
  )
}

/** The words that a pattern spells out, apart from its classes, counts, escapes and group names. */
function wordsOf({ write }: RoutePattern): string[] {
  const plain = write.source.replace(/\\.|\[(?:\\.|[^\]])*\]|\{[\d,]*\}|\(\?<\w+>/g, ' ')
  return plain.match(/[a-z_][\w-]*/gi) ?? []
}
