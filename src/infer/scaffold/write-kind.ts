import type { ParamSource } from '../../contract/route.js'
import { isFollowed } from '../../judge/sent/headers.js'
import { isCookie, isLanguagePart } from '../../model/client-settings.js'
import { InputError } from '../../model/errors.js'
import { isLengthsName, type SentRequest } from '../../model/request.js'
import { cell, isList, itemsOf, type Param, type Params, textOf, type Value } from '../../model/value.js'
import { looksRandom } from '../../model/secret-names.js'
import { isCsrfToken } from '../../model/sign-in-fields.js'
import { paramNames } from './field-names.js'
import type { Demonstration, WriteRequest } from './find-save.js'
import { differentKinds, type PathShape, pathShape, type Sent } from './path-shape.js'
import { withoutTwins } from './request-lists.js'
import { allFields, isSecret, looksLikeId, type SentField, spelling } from './sent-values.js'

/** Where a request carries a param: in a field, or in the segment at that position. */
export type Carrier =
  Extract<ParamSource, { name: string }> | { readonly from: 'segment'; readonly at: number }

export interface KindParam {
  readonly name: string
  /** In the order of the recordings. */
  readonly values: readonly Param[]
  /** It is named in meta.json. */
  readonly declared: boolean
  readonly carrier?: Carrier
  /** Of a segment that may be only a word of the route: the segment before it. */
  readonly after?: string
  /** It guards against sending twice, and so is new on every run. */
  readonly isKey?: boolean
  /** It only says how a nested list is divided, and is no sent value. */
  readonly isLengths?: boolean
  /** It only pairs a call with its answer. */
  readonly isCallId?: boolean
  /** The recordings that did not send it, for which `values` holds its default. */
  readonly unsentIn?: readonly number[]
}

/** What the saves of one kind send. */
export interface WriteKind {
  readonly path?: PathShape
  readonly params: readonly KindParam[]
  /** The fields that are not offered to the rules, since the recordings declare their params, or they only give lengths. */
  readonly fixed: readonly KindParam[]
  /** A save uploaded a file, whose content no recording keeps. */
  readonly hasUploads?: boolean
  /** The names of the fields that were masked as credentials. */
  readonly credentials?: readonly string[]
  /** Sent alike by every save, and no param. A segment of the path has no name. */
  readonly constants: readonly { readonly name: string; readonly value: Param }[]
  /** Body fields that say which write it is. */
  readonly when: Readonly<Record<string, string>>
}

interface Column extends Pick<SentField, 'from' | 'name'> {
  readonly values: readonly Param[]
  readonly default?: Param
  readonly unsentIn?: readonly number[]
}

const NAMES_THE_WRITE = /^(action|op|operation|cmd|command)$/
const NAMES_THE_CALL = /^(_method|operationName|(.+\.)?(query|raw_body)\.operation)$/
const NAMES_THE_PROCEDURE = /^(method|params\.(method|model))$/

export function writeKind(demonstrations: readonly Demonstration[]): WriteKind {
  const declared = declaredParams(demonstrations)
  const [first, ...rest] = demonstrations.flatMap(({ recording, save }) =>
    save ? [{ recording, ...save }] : [],
  )
  if (!first || rest.length + 1 < demonstrations.length)
    return { params: declared, fixed: [], constants: [], when: {} }
  const saves = [first, ...rest] as const
  const path = pathShape(saves)
  const columns = columnsOf(saves)
  const naming = columns.filter((column) => namesTheWrite(column, saves))

  const carriers = [
    ...columns.map((column) => ({ values: column.values, name: column.name, carrier: carrierOf(column) })),
    ...path.segments.map(({ values }, at) => ({
      values,
      name: '',
      carrier: { from: 'segment' as const, at },
    })),
  ]
  const same = (a: readonly Param[], b: readonly Param[]): boolean =>
    a.every((one, at) => spelling(one) === spelling(b[at]))
  const mapped = declared.map((param) => {
    const fitting = carriers.filter(({ values }) => same(values, param.values))
    const named = fitting.find(({ name }) => name.split(/[.[\]*]+/).includes(param.name))
    return { ...param, carrier: (named ?? fitting[0])?.carrier }
  })
  const isDeclared = (values: readonly Param[]): boolean =>
    declared.some((param) => same(values, param.values))
  const open = columns.filter(
    (column) => !naming.includes(column) && !isLengthsName(column.name) && !isDeclared(column.values),
  )
  const fields = open.filter((column) => declared.length === 0 || varies(column.values) || isKey(column))
  const carries = ({ from, name }: Column): boolean =>
    mapped.some(({ carrier }) => carrier?.from === from && 'name' in carrier && carrier.name === name)
  const fixed = columns.filter(
    (column) => !naming.includes(column) && !fields.includes(column) && !carries(column),
  )
  const names = paramNames(
    fields,
    declared.map(({ name }) => name),
  )
  const fixedNames = paramNames(fixed, [...declared.map(({ name }) => name), ...names])
  const paramOf = (field: Column, name = ''): KindParam => ({
    name,
    values: field.values,
    declared: false,
    carrier: carrierOf(field),
    isKey: isKey(field),
    isLengths: isLengthsName(field.name),
    isCallId: isRpc(first.request) && field.from === 'body' && field.name === 'id',
    unsentIn: field.unsentIn,
  })
  const segments = path.segments.flatMap(({ values, varies: differs }, at): KindParam[] => {
    const mayBeValue = at > 0 && (declared.length === 0 || looksLikeId(values[0] ?? ''))
    if (isDeclared(values) || !(differs || mayBeValue)) return []
    const after = path.segments[at - 1]?.values[0] ?? ''
    return [{ name: `segment_${at + 1}`, values, declared: false, carrier: { from: 'segment', at }, after }]
  })
  const words = path.segments.filter(
    ({ values }, at) => at > 0 && !isDeclared(values) && !segments.some((one) => one.values === values),
  )
  return {
    path,
    params: [...mapped, ...fields.map((field, at) => paramOf(field, names[at])), ...segments],
    credentials: [
      ...new Set(
        saves
          .flatMap(({ request }) => allFields(request))
          .filter(({ name, value }) => isSecret(name, value) && !isCsrfToken(name, value))
          .map(({ name }) => name),
      ),
    ],
    hasUploads: saves.some(({ exchange }) => exchange.multipart_files !== undefined),
    fixed: fixed.map((field, at) => paramOf(field, fixedNames[at])),
    constants: [
      ...[...naming, ...open.filter((column) => !fields.includes(column))].map(({ name, values }) => ({
        name,
        value: values[0] ?? null,
      })),
      ...words.map(({ values }) => ({ name: '', value: values[0] ?? '' })),
    ],
    when: Object.fromEntries(naming.map(({ name, values }) => [name, textOf((values[0] as Value) ?? '')])),
  }
}

/** The params of the recording at that position. */
export function paramsAt(params: readonly KindParam[], at: number): Params {
  return Object.fromEntries(params.map(({ name, values }) => [name, values[at] ?? null]))
}

export function varies(values: readonly Param[]): boolean {
  return new Set(values.map(spelling)).size > 1
}

function isKey({ name, values: [value] }: Column): boolean {
  if (typeof value !== 'string' || value === '') return false
  return /idempoten/i.test(name) || (/^(key|request_?id|uuid)$/i.test(name) && looksRandom(value))
}

function carrierOf({ from, name, default: fallback }: Column): Carrier {
  return { from, name, ...(fallback !== undefined && { default: fallback }) }
}

function declaredParams(demonstrations: readonly Demonstration[]): KindParam[] {
  const metas = demonstrations.map(({ recording }) => recording.meta)
  const isOpen = (name: string): boolean =>
    metas.every(
      (meta) => !meta.secretParams.includes(name) && !isSecret(name, cell(meta.params, name) ?? null),
    )
  // Shadow mode names every param of the writes that it keeps. What the others leave unnamed, their requests still carry.
  const hasRequests = demonstrations.every(({ save }) => save !== undefined)
  const isShared = (name: string): boolean =>
    !hasRequests || metas.every(({ params }) => cell(params, name) !== undefined)
  const names = [...new Set(metas.flatMap(({ params }) => Object.keys(params)))]
  return names
    .filter(isOpen)
    .filter(isShared)
    .map((name) => {
      const values = demonstrations.map(({ recording: { dir, meta } }) => {
        const value = cell(meta.params, name)
        if (value !== undefined) return value
        const problem = `it lacks the param "${name}", which another of the recordings has`
        throw new InputError(
          'different-params',
          problem,
          'Give the recordings of one kind the same params.',
          {
            file: dir,
          },
        )
      })
      return { name, values, declared: true }
    })
}

/** Each field across the saves, with a value for those that lack it. Secrets are left out. */
function columnsOf(saves: readonly (Sent & WriteRequest)[]): Column[] {
  const fields = saves.flatMap(({ request }) => [...allFields(request), ...sentHeaders(request, saves)])
  // Each entry of a FHIR Bundle is a resource of its own, so that its fields are taken by position.
  const isFhir = saves.every(({ request }) => typeof cell(request.body, 'resourceType') === 'string')
  const isForm = saves.some(({ exchange }) => exchange.form !== undefined)
  const distinct = [...new Map(fields.map((field) => [`${field.from} ${field.name}`, field])).values()]
  const columns = distinct.flatMap(({ from, name }): Column[] => {
    const given = saves.map(({ request }) => cell(from === 'header' ? request.headers : request[from], name))
    const unsentIn = given.flatMap((value, at) => (value === undefined ? [at] : []))
    const sent = given.filter((value) => value !== undefined)
    if (sent.some((value) => isSecret(name, value))) return []
    if (name.includes('[]') || sent.some(isList))
      return [
        {
          from,
          name,
          values: given.map((value) => (value === undefined ? [] : itemsOf(value))),
          // A form cannot send an empty list, and nor can a key of no items. JSON that leaves a list out may mean to keep it.
          ...((unsentIn.length > 0 || name.includes('*') || from !== 'body' || isForm) && { default: [] }),
          unsentIn,
        },
      ]
    // A client that names no language most likely gets the recorded one.
    if (sent.length === given.length)
      return [
        { from, name, values: sent, ...(isLanguagePart(name) && !varies(sent) && { default: sent[0] }) },
      ]
    const fallback = isFhir
      ? null
      : typeof sent[0] === 'string'
        ? ''
        : typeof sent[0] === 'boolean'
          ? false
          : null
    return [
      {
        from,
        name,
        values: given.map((value) => (value === undefined ? fallback : value)),
        default: fallback,
        unsentIn,
      },
    ]
  })
  return isFhir ? columns.filter(({ name }) => !name.includes('*')) : withoutTwins(columns)
}

/** The headers that say something about the write: those that its rows follow, or whose text the database knows. */
function sentHeaders({ headers = {} }: SentRequest, saves: readonly Sent[]): SentField[] {
  const isSent = (name: string): boolean => {
    const sightings = saves.flatMap(({ request, recording }) => {
      const value = cell(request.headers, name)
      const others = allFields(request).flatMap((field) => itemsOf(field.value))
      return typeof value === 'string' && value !== '' ? [{ value, recording, others }] : []
    })
    if (sightings.every(({ value, recording }) => value === recording.meta.actor)) return false
    // Any database may hold a word such as `en`.
    const isCommon = isLanguagePart(name) || isCookie(name) || name.endsWith('version')
    return sightings.some(
      ({ value, others, recording: { database, meta } }) =>
        isFollowed(name, value, { moved: database?.period.changes ?? [], others, actor: meta.actor }) ||
        (!isCommon &&
          /\p{L}{2}/u.test(value) &&
          Object.values(database?.before ?? {}).some(({ rows }) =>
            rows.some((row) => Object.values(row).includes(value)),
          )),
    )
  }
  return Object.entries(headers).flatMap(([name, value]) =>
    isSent(name) ? [{ from: 'header' as const, name, value }] : [],
  )
}

/** JSON-RPC's first version has no `jsonrpc` field. */
function isRpc({ body, path }: SentRequest): boolean {
  const hasArguments = Object.keys(body).some((name) => /^params(\.|$)/.test(name))
  return (
    Object.hasOwn(body, 'jsonrpc') || /rpc/i.test(path) || (hasArguments && Object.hasOwn(body, 'method'))
  )
}

function namesTheWrite({ from, name, values }: Column, saves: readonly [Sent, ...Sent[]]): boolean {
  if (from !== 'body' || values.some((value) => typeof value !== 'string')) return false
  if (!NAMES_THE_CALL.test(name) && !(isRpc(saves[0].request) && NAMES_THE_PROCEDURE.test(name)))
    return NAMES_THE_WRITE.test(name) && !varies(values)
  const other = saves.find((_, at) => values[at] !== values[0])
  if (other) throw differentKinds(saves[0], other, `field ${name}`)
  return true
}
