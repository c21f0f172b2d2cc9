import { cell } from '../../../model/value.js'
import type { UnprovedCheck } from '../proposal.js'
import { looksLikeId } from '../sent-values.js'
import type { KindParam, WriteKind } from '../write-kind.js'

/** Proposes with each segment named after the word before it: the 7 of `/tasks/7` is `task_id`. */
export async function withNamedSegments(
  kind: WriteKind,
  given: UnprovedCheck['params'],
  propose: (named: WriteKind) => UnprovedCheck | Promise<UnprovedCheck>,
): Promise<UnprovedCheck> {
  const taken = new Set([...kind.params.map(({ name }) => name), ...Object.values(given)])
  const names = kind.params.map((param) => {
    const wanted = nameOf(param)
    const name = cell(given, param.name) ?? (wanted === undefined || taken.has(wanted) ? param.name : wanted)
    taken.add(name)
    return [param.name, name] as const
  })
  const params = kind.params.map((param, at) => ({ ...param, name: names[at]?.[1] ?? param.name }))
  const proposal = await propose({ ...kind, params })
  return { ...proposal, params: Object.fromEntries(names.filter(([, name]) => cell(proposal.params, name))) }
}

function nameOf({ after, values }: KindParam): string | undefined {
  if (after === undefined || !/^[a-z][a-z_-]*$/i.test(after)) return undefined
  const noun = after
    .toLowerCase()
    .replaceAll('-', '_')
    .replace(/ies$/, 'y')
    .replace(/(?<!s)s$/, '')
  return looksLikeId(String(values[0])) ? `${noun}_id` : noun
}
