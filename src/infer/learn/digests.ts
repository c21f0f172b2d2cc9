import { sha256 } from '../../model/digest.js'
import { sortedJson } from '../../model/json.js'

export function asciiJson(json: string): string {
  return json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
}

/** The digest of all but `proposal_sha256`. The format has it over JSON with non-ASCII escaped. */
export function proposalDigest(proposal: object): string {
  const json = asciiJson(sortedJson({ ...proposal, proposal_sha256: undefined }))
  return `sha256:${sha256(json)}`
}
