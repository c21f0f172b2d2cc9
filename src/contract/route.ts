import type { SentRequest } from '../model/request.js'
import { cell, isList, type Param, textOf } from '../model/value.js'
import type { Contract } from './contract.js'

/** Where in a request a value stands. */
export type RequestPlace = 'path' | 'body' | 'query' | 'header'

export type ParamSource =
  | { readonly from: 'literal'; readonly value: Param }
  | { readonly from: RequestPlace; readonly name: string; readonly default?: Param }

export type FieldTest = { readonly equals: string | null } | { readonly present: boolean }

export interface RoutePattern {
  readonly name: string
  /** For the whole of `METHOD /path`. */
  readonly write: RegExp
  /** Body field, or `?NAME` for a field of the query, to its test. All must hold. */
  readonly when: Readonly<Record<string, FieldTest>>
}

/** The signs of a refusal that comes with a status of success. Any one is enough. */
export interface Refusal {
  readonly status?: number
  /** Dotted path into a JSON reply, to its test. */
  readonly reply: Readonly<Record<string, FieldTest>>
}

/** A later request of a save, which names a record by an id from an earlier reply. */
export interface FollowUp extends RoutePattern {
  readonly id: {
    readonly from: Exclude<RequestPlace, 'header'>
    readonly name: string
    /** A dotted path into the JSON reply to the request `of`, which counts from 1. */
    readonly reply: string
    readonly of: number
  }
  /** How long after the latest answer it may come. */
  readonly withinS: number
}

export const FOLLOW_UP_S = 10

export interface CheckedRoute<C = Contract> extends RoutePattern {
  readonly contract: C
  readonly params: Readonly<Record<string, ParamSource>>
  readonly refused?: Refusal
  readonly followedBy?: readonly FollowUp[]
  /** Its write is judged even where the actor cannot be told. */
  readonly needsNoActor?: boolean
}

export interface IgnoredRoute extends RoutePattern {
  /** `true`: it gets no verdict, but may move rows. `reads`: it moves no more than a GET does. */
  readonly ignore: true | 'reads'
}

export type Route<C = Contract> = CheckedRoute<C> | IgnoredRoute

export function pathOf(url: string): string {
  return url.replace(/[?#].*/s, '')
}

/** The routes that may fit, in order: which one does is for the body to say. */
export function candidateRoutes(routes: readonly Route[], method: string, path: string): Route[] {
  const fitting = routes.filter(({ write }) => write.test(`${method} ${path}`))
  const last = fitting.findIndex(({ when }) => Object.keys(when).length === 0)
  return last < 0 ? fitting : fitting.slice(0, last + 1)
}

/** The first route that fits. */
export function matchRoute(routes: readonly Route[], request: SentRequest): Route | undefined {
  return routes.find((route) => fits(route, request))
}

export function fits({ write, when }: RoutePattern, { method, path, body, query }: SentRequest): boolean {
  const sent = (field: string): Param | undefined =>
    field.startsWith('?') ? cell(query, field.slice(1)) : cell(body, field)
  return (
    write.test(`${method} ${path}`) &&
    Object.entries(when).every(([field, test]) => passes(sent(field), test))
  )
}

/** Whether a request to this path may be a later one of a save. */
export function mayFollow(routes: readonly Route[], method: string, path: string): boolean {
  return routes.some(
    (route) => 'contract' in route && route.followedBy?.some(({ write }) => write.test(`${method} ${path}`)),
  )
}

function passes(sent: Param | undefined, test: FieldTest): boolean {
  if ('present' in test) return (sent !== undefined) === test.present
  if (sent === undefined) return false
  return (isList(sent) ? sent : [sent]).some(
    (value) => (value === null ? null : textOf(value)) === test.equals,
  )
}
