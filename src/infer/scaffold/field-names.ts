import type { SentField } from './sent-values.js'

type Field = Pick<SentField, 'from' | 'name'>

/** A name for each field: the last part of its path, with as much before it as sets it apart. */
export function paramNames(fields: readonly Field[], taken: readonly string[]): string[] {
  const options = fields.map(optionsOf)
  // A param is a key of shadow.yaml, where this name is reserved.
  const used = new Set([...taken, '__proto__'])
  return options.map((own, at) => {
    const isFree = (name: string): boolean =>
      !used.has(name) &&
      (name === own.at(-2) || options.every((other, index) => index === at || !other.includes(name)))
    let name = own.find(isFree) ?? own.at(-1) ?? 'value'
    for (let number = 2; used.has(name); number++) name = `${own.at(-1)}_${number}`
    used.add(name)
    return name
  })
}

/** Shortest first. The last two are the whole path, and the whole path with its place. */
function optionsOf({ from, name }: Field): string[] {
  const found = name
    .replace(/\.#$/, '_lengths')
    .split(/[-_]?\*[-_]?|[.[\]/@?]+/)
    .filter((part) => part !== '' && part !== '#text')
  const parts = (found.length > 0 ? found : ['items']).map((part) => part.replace(/\W+/g, '_'))
  const tails = parts.map((_, at) => parts.slice(-at - 1).join('_')).filter((tail) => !/^\d/.test(tail))
  const whole = parts.join('_')
  return [...(tails.at(-1) === whole ? tails : [...tails, `field_${whole}`]), `${from}_${whole}`]
}
