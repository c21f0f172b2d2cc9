import { readSurface } from '../../../src/sources/read-surface.js'
import { httpServer } from '../../support/http.js'

export const restSurface = (baseUrl, keys = {}) => ({
  kind: 'rest',
  baseUrl,
  recordsPath: '/list',
  recordsKey: 'records',
  pathParams: {},
  complete: false,
  timeoutS: 30,
  dropFields: [],
  ...keys,
})

/** Reads a server that gives `answer`, a function or a fixed reply. */
export async function read(answer, keys = {}, values = {}) {
  const server = await httpServer(typeof answer === 'function' ? answer : () => answer)
  const result = await readSurface(restSurface(server.url, keys), values)
  return { ...result, ids: result.rows?.map((row) => row.id), requests: server.requests }
}

export const records = (...ids) => ids.map((id) => ({ id }))
