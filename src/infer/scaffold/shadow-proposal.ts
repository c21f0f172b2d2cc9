import type { FollowUp } from '../../contract/route.js'
import { toPlain } from '../../model/json.js'
import { isLanguagePart } from '../../model/client-settings.js'
import { cell, isList, type Param } from '../../model/value.js'
import { commentLines, yamlLines } from './scaffold-yaml.js'
import { proposeActor } from './actor-proposal.js'
import { printable } from '../../render/terminal.js'
import type { Demonstration } from './find-save.js'
import { patternOf } from './path-shape.js'
import { proposeRefusal } from './refusal-proposal.js'
import type { Carrier, WriteKind } from './write-kind.js'

export interface ShadowProposal {
  readonly demonstrations: readonly Demonstration[]
  readonly kind: WriteKind
  /** Each param that the check uses, from its name in the kind to its name in the check. */
  readonly used: Readonly<Record<string, string>>
  /** The same, with those that it pins or names as not stored. */
  readonly accounted: Readonly<Record<string, string>>
  readonly name: string
  readonly contractFile: string
  readonly usesActor: boolean
}

/** `shadow.proposed.yaml`, where the recordings hold the save's request. */
export function shadowText({
  demonstrations,
  kind,
  used,
  accounted,
  name,
  contractFile,
  usesActor,
}: ShadowProposal): string | undefined {
  const [first] = demonstrations
  if (!first?.save || !kind.path) return undefined
  const { appUrl } = first.recording.meta
  const upstream = [first.save.exchange.url, appUrl ?? ''].find((url) => URL.canParse(url))
  if (upstream === undefined) return undefined

  const params = [...kind.params, ...kind.fixed].flatMap(({ name: own, carrier }) => {
    const inCheck = cell(accounted, own)
    if (inCheck === undefined) return []
    const isRead = cell(used, own) !== undefined
    if (!carrier || carrier.from === 'segment' || isRead || isLanguagePart(carrier.name))
      return carrier || isRead ? [{ name: inCheck, carrier }] : []
    // It needs no default, and no line at all where its name finds it.
    const isFound = !isRead && carrier.from === 'body' && carrier.name === inCheck
    return isFound ? [] : [{ name: inCheck, carrier: { from: carrier.from, name: carrier.name } as Carrier }]
  })
  const groups = new Map<number, string>()
  for (const { name: param, carrier } of params) {
    if (carrier?.from !== 'segment' || groups.has(carrier.at)) continue
    groups.set(carrier.at, /^[A-Za-z_]\w*$/.test(param) ? param : `segment_${carrier.at + 1}`)
  }
  const sources = params.flatMap(({ name: param, carrier }) =>
    carrier ? [[param, sourceOf(carrier, groups)]] : [],
  )
  const route = {
    name,
    write: patternOf(kind.path, groups),
    when: Object.keys(kind.when).length > 0 ? kind.when : undefined,
    refused: proposeRefusal(demonstrations, kind),
    followed_by: first.followUps?.map(followUpKeys),
    contract: contractFile,
  }
  const operation = Object.keys(kind.when).find((field) => field.endsWith('.operation'))
  const reads = operation && {
    name: 'queries',
    write: route.write,
    when: { [operation]: 'query' },
    ignore: 'reads',
  }
  const unbound = params.filter(({ carrier }) => !carrier).map((param) => printable(param.name))
  const actor = proposeActor(demonstrations, usesActor)
  const lines = [
    `# Once ${contractFile} is approved: readback shadow --config shadow.proposed.yaml`,
    ...unbound.map(
      (param) => `# No field of the request holds just the param ${param}: say where it comes from.`,
    ),
    'schema_version: openadapt.shadow/v1',
    'mode: sql',
    ...yamlLines({ upstream: new URL(upstream).origin }),
    ...commentLines(actor?.comment ?? ''),
    ...(actor ? yamlLines({ actor: actor.setting }, '', 3) : []),
    ...yamlLines({ routes: [route] }, '', 3),
    ...(sources.length > 0 ? yamlLines({ params: Object.fromEntries(sources) }, '    ', 2) : []),
    ...(reads ? ['  # A GraphQL query is no write.', ...yamlLines([reads], '  ', 2)] : []),
  ]
  return `${lines.join('\n')}\n`
}

function followUpKeys({ name, when, id }: FollowUp): object {
  const tests = Object.entries(when).map(([field, test]) => [field, 'equals' in test ? test.equals : test])
  return {
    write: name,
    ...(tests.length > 0 && { when: Object.fromEntries(tests) }),
    id: { [id.from]: id.name, reply: id.reply, ...(id.of > 1 && { of: id.of }) },
  }
}

function sourceOf(carrier: Carrier, groups: ReadonlyMap<number, string>): Record<string, unknown> {
  if (carrier.from === 'segment') return { path: groups.get(carrier.at) }
  const plain = (param: Param): unknown => (isList(param) ? param.map(toPlain) : toPlain(param))
  return {
    [carrier.from]: carrier.name,
    default: carrier.default === undefined ? undefined : plain(carrier.default),
  }
}
