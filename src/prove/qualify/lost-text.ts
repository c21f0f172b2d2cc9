import { judge, type Write } from '../../judge/judge.js'
import type { Observation } from '../../model/observation.js'
import { cell } from '../../model/value.js'
import { readParams } from '../../contract/inputs.js'
import type { TriedFault } from './qualification.js'
import { freeTextParams } from './trial-params.js'

/**
 * The other faults damage what the contract names. This one blanks a text that the save stored and that the
 * contract never uses, which is how a check that forgot a field shows.
 */
export function lostTextFaults(write: Write, observation: Observation): TriedFault[] {
  const { contract, params } = write
  const unused = freeTextParams(contract, params).filter((name) => !readParams(contract).includes(name))
  const seen = JSON.stringify(observation)
  const earlier = JSON.stringify([
    observation.periods.flatMap(({ changes }) => changes.map(({ before }) => before)),
    observation.surfaces.flatMap((surfaces) => Object.values(surfaces).map(({ before }) => before)),
  ])
  return unused.flatMap((name): TriedFault[] => {
    const text = JSON.stringify(cell(params, name))
    if (!seen.includes(text) || earlier.includes(text)) return []
    const blanked = JSON.parse(seen, (_, value: unknown) =>
      value === cell(params, name) ? '' : value,
    ) as Observation
    const answer = judge([write], blanked)
    const { verdict = 'INDETERMINATE', reasons = [] } = ('judgments' in answer && answer.judgments[0]) || {}
    const result = ({ CONFIRMED: 'MISSED', REFUTED: 'caught', INDETERMINATE: 'untestable' } as const)[verdict]
    return [{ fault: 'partial', detail: `the text of the param "${name}" is stored empty`, result, reasons }]
  })
}
