import { httpServer } from '../support/http.js'
import { check, param } from './check.js'

export const params = { patient: 'p1', note: 'calm' }
export const match = { patient: param('patient'), note: param('note') }
export const noteWritten = { kind: 'record_written', count_new_only: true, match }

/** A list of records behind a REST read. A test may replace `answer`, to spoil the read. */
export async function restApp(records = [{ id: 1, patient: 'p2', note: 'old' }]) {
  let lastId = 100
  const server = await httpServer((request) => app.answer(request))
  const verifier = { kind: 'rest', base_url: server.url, records_path: '/list', timeout_s: 30 }
  const app = {
    records: structuredClone(records),
    verifier,
    answer: () => ({ records: app.records }),
    add: (record = params) => app.records.push({ id: ++lastId, ...record }),
    check: (write, contract = { effects: [noteWritten] }, given = params) =>
      check({ verifier, ...contract }, given, write),
    /** Serves the list two records at a time; `next` makes the envelope's pointer to a page. */
    servePages(next = (page) => `/list?page=${page}`) {
      app.answer = ({ url }) => {
        const page = Number(url.searchParams.get('page') ?? 0)
        const more = app.records.length > 2 * page + 2
        return { records: app.records.slice(2 * page, 2 * page + 2), next: more ? next(page + 1) : null }
      }
    },
  }
  return app
}
