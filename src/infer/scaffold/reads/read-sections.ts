import { withoutVariables } from '../scaffold-yaml.js'
import { type Address, expressionOf, type UrlPart, partsOf, pathTemplate } from './read-address.js'
import type { ReplyList } from './reply-lists.js'

type Keys = Readonly<Record<string, unknown>>

const TOKEN_ENV = 'READBACK_READ_TOKEN'
const SCHEMES = ['token', 'digest', 'negotiate', 'ntlm', 'dpop', 'oauth', 'jwt']
/** An edit of another resource moves its version, even if it changes only what the server writes. */
export const ALWAYS_READ = ['id', 'meta.versionId']

export function restSection(
  address: Address,
  { key, otherKeys, isNested }: ReplyList,
  auth: string | undefined,
): Keys {
  const placeholderOf = ({ param = '', isId }: UrlPart): string =>
    param.replace(/[^\w-]/g, '_') + (isId ? '_id' : '')
  const params = partsOf(address).flatMap((part) =>
    part.param === undefined ? [] : [[placeholderOf(part), expressionOf({ ...part, text: '' })]],
  )
  return withoutVariables({
    kind: 'rest',
    base_url: address.origin,
    records_path: pathTemplate(address, placeholderOf),
    path_params: params.length > 0 ? Object.fromEntries(params) : undefined,
    records_key: key,
    records_other_keys: otherKeys?.length ? otherKeys : undefined,
    records_flatten: isNested || undefined,
    auth: auth === undefined ? undefined : authKeys(auth),
  })
}

function authKeys(auth: string): Keys {
  if (auth === 'bearer') return { bearer_env: TOKEN_ENV }
  if (auth === 'basic') return { basic_env: 'READBACK_READ_BASIC' }
  const header = SCHEMES.includes(auth) ? 'authorization' : auth
  return { header, value_env: `READBACK_READ_${header.toUpperCase().replace(/[^A-Z\d]/g, '_')}` }
}

/** A FHIR record's fields are named by their paths. */
export function fhirSection(address: Address, auth: string | undefined, fields: readonly string[]): Keys {
  const segments = address.path.map(({ text }) => encodeURIComponent(text)).filter(Boolean)
  const search = address.query.map(([name, part]) => [name, expressionOf(part)])
  return withoutVariables({
    kind: 'fhir',
    base_url: [address.origin, ...segments.slice(0, -1)].join('/'),
    resource_type: segments.at(-1),
    search_params: search.length > 0 ? Object.fromEntries(search) : undefined,
    field_paths: Object.fromEntries([...ALWAYS_READ, ...fields].map((path) => [path, path])),
    records_flatten: true,
    access_token_env: auth === undefined ? undefined : TOKEN_ENV,
  })
}

/** Why the address cannot be written as a read, if it cannot. */
export function addressProblem(
  address: Address,
  isFhir: boolean,
  auth: string | undefined,
): string | undefined {
  const texts = [...address.path, ...address.query.map(([, part]) => part)].map(({ text }) => text)
  if (texts.some((text) => /<secret>|<session:/.test(text)))
    return 'its URL holds a credential; give the read with --verifier'
  if (!isFhir) return undefined
  if (auth !== undefined && auth !== 'bearer')
    return 'it does not sign in with a bearer token, as a FHIR read must'
  const repeats = new Set(address.query.map(([name]) => name)).size < address.query.length
  const inPath = address.path.some(({ param }) => param !== undefined)
  return repeats || inPath
    ? 'it is no plain search of one resource type; give the read with --verifier'
    : undefined
}
