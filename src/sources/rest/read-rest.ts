import type { Auth, RestSurface } from '../../contract/surface.js'
import { PATH_SLOT } from '../../contract/read-surfaces.js'
import { UnreadableError } from '../../model/errors.js'
import { toRow } from '../../model/json.js'
import { cell, type Row, textOf, type Value } from '../../model/value.js'
import { basicAuthorization, below, credentialsIn, parseBaseUrl } from '../http/address.js'
import { Client } from '../http/client.js'
import { readPages, untilConsistent } from '../http/read-pages.js'
import { secret } from '../http/secret.js'
import { flatRow } from './flat-row.js'
import { parsePage } from './parse-page.js'

/** Every record of the list. Throws `UnreadableError`. */
export async function readRest(
  surface: RestSurface,
  values: Readonly<Record<string, Value>>,
): Promise<Row[]> {
  const base = parseBaseUrl(surface.baseUrl)
  const url = below(base, filled(surface.recordsPath, values))
  const headers = {
    accept: 'application/json',
    ...surface.headers,
    ...credentialsIn(base),
    ...authHeader(surface.auth),
  }
  const client = new Client({ base, headers, timeoutS: surface.timeoutS, verifyTls: true })
  try {
    const items = await untilConsistent(() =>
      readPages(client, url, (reply, earlier) => parsePage(surface, reply, earlier)),
    )
    return items.map(surface.flatten ? flatRow : toRow)
  } finally {
    await client.close()
  }
}

function filled(path: string, values: Readonly<Record<string, Value>>): string {
  return path.replace(PATH_SLOT, (_slot, name: string, offset: number) => {
    const value = cell(values, name) ?? null
    if (value === null) throw new UnreadableError(`records_path has no value for {${name}}`)
    const text = textOf(value)
    // No encoding keeps these inside their path segment: they would read another list.
    if (/^\.{0,2}$/.test(text) && !path.slice(0, offset).includes('?')) {
      throw new UnreadableError(`the value for {${name}} cannot be part of a URL path`)
    }
    return encodeURIComponent(text)
  })
}

function authHeader(auth: Auth | undefined): Record<string, string> {
  if (!auth) return {}
  const value = secret(auth.env)
  if (auth.kind === 'header') return { [auth.header.toLowerCase()]: value }
  return { authorization: auth.kind === 'bearer' ? `Bearer ${value}` : basicAuthorization(value) }
}
