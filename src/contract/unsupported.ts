import type { YamlNode } from './yaml-node.js'

const KINDS = [
  'graphql',
  'file',
  'email',
  'document',
  'document-hash',
  'ui_readback',
  'desktop_readback',
  'none',
  'onscreen',
  'deferred_report',
]

/** Refuses, by name, what OpenAdapt's format has and readback does not do. */
export function refuseUnsupported(root: YamlNode, verifier: YamlNode): void {
  const sections = [verifier, ...verifier.get('surfaces').entries.map(([, section]) => section)]
  for (const kind of sections.map((section) => section.get('kind'))) {
    if (!KINDS.includes(kind.text ?? '')) continue
    throw kind.refusal(
      'unsupported',
      `the kind "${kind.text}" is not supported`,
      'Use database, sql, rest, fhir or surfaces.',
    )
  }
  const frame = root.get('frame')
  const found = [
    root.get('admission'),
    root.get('writes'),
    ...sections.map((section) => section.get('candidates')),
    ...root.get('effects').items.map((effect) => effect.get('readback')),
    frame.get('attribution'),
    frame.get('versions'),
    ...['judged_by', 'profile', 'profile_sha256'].map((key) => frame.get('database').get(key)),
  ].find((node) => node.isSet)
  if (!found) return
  const hint = 'Remove it if the contract is sound without it. docs/contracts.md lists what is supported.'
  throw found.refusal('unsupported', `the key "${found.place.path.at(-1)}" is not supported`, hint)
}
