// A project has no judge of its own: its files are joined, as trees that keep their lines, into a contract and a route.
import type { Contract } from '../contract/contract.js'
import { type ParseOptions, parseContract } from '../contract/parse-contract.js'
import type { CheckedRoute, RoutePattern } from '../contract/route.js'
import { readRoute, routeSchema } from '../contract/shadow-config.js'
import { type YamlContent, YamlNode } from '../contract/yaml-node.js'
import { parseNode } from '../contract/yaml-schema.js'
import { type CheckFile, ownKeysSchema } from './check-file.js'
import type { Settings } from './settings.js'

type Entries = Readonly<Record<string, YamlNode | YamlContent>>

/** A mapping of the entries that are set, on the line of `at`. */
export function mapping(at: YamlNode, entries: Entries): YamlNode {
  const nodes = Object.entries(entries).map(
    ([key, value]) => [key, value instanceof YamlNode ? value : new YamlNode(value, at.place)] as const,
  )
  return new YamlNode(new Map(nodes.filter(([, node]) => node.isSet)), at.place)
}

/** Mappings are joined key by key, and lists end to end. Of two single values, `own` counts. */
function joined(own: YamlNode, shared: YamlNode): YamlNode {
  if (own.isList && shared.isList) return new YamlNode([...own.items, ...shared.items], own.place)
  if (!own.isMap || !shared.isMap) return own.isSet ? own : shared
  const keys = new Set([...own.entries, ...shared.entries].map(([key]) => key))
  return new YamlNode(
    new Map([...keys].map((key) => [key, joined(own.get(key), shared.get(key))])),
    own.place,
  )
}

/** A check that has its own rules for a table was proved on those alone. One that needs no actor must not come to need one. */
function actorRowsFor(check: YamlNode, shared: YamlNode): YamlNode[] | undefined {
  const rules = [...check.get('effects').items, ...check.get('frame').get('related').items]
  const namesActor = (node: YamlNode): boolean =>
    node.get('is').text === 'actor' ||
    [...node.items, ...node.entries.map(([, child]) => child)].some(namesActor)
  const isOwn = (rule: YamlNode): boolean =>
    rules.some((own) => own.get('table').text === rule.get('table').text)
  const fitting = rules.some(namesActor) ? shared.items.filter((rule) => !isOwn(rule)) : []
  return fitting.length > 0 ? fitting : undefined
}

/** The check as a contract, whether or not it is approved. Only `load-kinds.ts` hands one to a gateway. */
export function contractOf(
  { written, connection }: Settings,
  { root, file, taughtOn }: CheckFile,
  options: Pick<ParseOptions, 'allowOpenQuestions'> = {},
): Contract {
  const own = root.entries.filter(([key]) => !Object.hasOwn(ownKeysSchema.shape, key))
  const reading = own.find(([key]) => key === 'verifier' || key === 'system_of_record')
  if (reading)
    throw reading[1].refusal(
      'invalid-verifier',
      "a project's check reads the project's database",
      'Remove it.',
    )
  const tree = mapping(root, {
    ...Object.fromEntries(own),
    verifier: mapping(written, {
      kind: 'database',
      url: written.get('database'),
      password_env: written.get('password_env'),
      method: written.get('method'),
    }),
    frame: joined(
      root.get('frame'),
      mapping(written, {
        database: written.get('bookkeeping'),
        others: written.get('others'),
        related: actorRowsFor(root, written.get('actor_rows')),
      }),
    ),
  })
  const contract = parseContract(tree, { ...options, file, env: process.env })
  return { ...contract, database: { ...contract.database!, connection }, taughtOn }
}

/** The route, which has its kind's name. */
export function routeOf({ name, root, file }: CheckFile): CheckedRoute<string> {
  const node = mapping(root.get('route'), {
    ...Object.fromEntries(root.get('route').entries),
    name,
    contract: file,
  })
  return readRoute(node, parseNode(node, routeSchema)) as CheckedRoute<string>
}

/** The first route that fits takes a write, so `/issues/new` must stand before `/issues/ANY`, and more tests before fewer. */
export function narrowestFirst<R extends RoutePattern>(routes: readonly R[]): R[] {
  const wildcards = ({ write }: R): number => write.source.split('[^/]').length
  const tests = ({ when }: R): number => Object.keys(when).length
  return routes.toSorted(
    (a, b) => wildcards(a) - wildcards(b) || tests(b) - tests(a) || (a.name < b.name ? -1 : 1),
  )
}
