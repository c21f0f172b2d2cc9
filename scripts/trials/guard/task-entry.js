import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { parse } from 'yaml'

/** Gives a call as an entry of a task, under the names that `teach` gave its kind and params. `tables` has each kind's table. */
export function entryMaker(dir, tables, everywhere = {}) {
  const checks = readdirSync(join(dir, 'checks')).map((file) => ({
    name: file.replace(/\.yaml$/, ''),
    ...parse(readFileSync(join(dir, 'checks', file), 'utf8')),
  }))
  return ({ kind, fields }) => {
    const [table, change] = tables[kind]
    const check = checks.find(({ effects }) =>
      effects.some((one) => one.table === table && one.kind === `record_${change}`),
    )
    if (!check) throw new Error(`teach found no check for ${kind}`)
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
    return {
      kind: check.name,
      name: kind === 'issue-create' ? kind : undefined,
      params: { ...everywhere, ...params },
    }
  }
}
