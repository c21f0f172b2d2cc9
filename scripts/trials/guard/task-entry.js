import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'

/** Gives a call as an entry of a task. `kinds` has the name that `teach` gives each kind, and its check names the params. */
export function entryMaker(dir, kinds, everywhere = {}) {
  return ({ kind, fields }) => {
    const check = parse(readFileSync(join(dir, 'checks', `${kinds[kind]}.yaml`), 'utf8'))
    const sources = Object.entries(check.route.params ?? {}).map(([name, one]) => [
      name,
      one.body ?? one.path ?? one,
    ])
    const groups = [...check.route.write.matchAll(/\(\?<(\w+)>/g)].map(([, name]) => name)
    const nameOf = (field) =>
      field === 'path'
        ? groups.at(-1)
        : (sources.find(([, source]) => `.${source}`.endsWith(`.${field}`))?.[0] ?? field)
    const params = Object.fromEntries(Object.entries(fields).map(([field, value]) => [nameOf(field), value]))
    return { kind: kinds[kind], params: { ...everywhere, ...params } }
  }
}
