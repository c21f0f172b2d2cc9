import type { Contract, Queue } from '../contract/contract.js'
import { isIntended, keyTexts } from '../judge/values/compare.js'
import { rowIdentity } from '../model/merge-periods.js'
import { cell, pick } from '../model/value.js'
import type { PinnedSnapshot } from './feed.js'
import { rowsFor } from './judge-with-reads.js'
import type { PendingWrite } from './pending-write.js'
import type { PendingJobs } from './waiting.js'

/** What the queues of each write's contract hold at one poll. */
export async function pendingJobs(
  writes: readonly PendingWrite[],
  { snapshot, error }: { readonly snapshot: PinnedSnapshot; readonly error: unknown },
): Promise<Map<Contract, PendingJobs[]>> {
  const found = new Map<Contract, PendingJobs[]>()
  for (const contract of new Set(writes.flatMap(({ write }) => write?.contract ?? []))) {
    const jobs: PendingJobs[] = []
    for (const queue of contract.database?.queues ?? [])
      jobs.push(error ? { gap: 'the database gave no snapshot' } : await jobsOf(queue, snapshot))
    found.set(contract, jobs)
  }
  return found
}

async function jobsOf({ table, pending }: Queue, snapshot: PinnedSnapshot): Promise<PendingJobs> {
  const schema = snapshot.tables.find(({ name }) => name === table)
  const tests = Object.entries(pending).flatMap(([column, values]) => {
    const type = schema?.columns.find(({ name }) => name === column)?.type
    return type ? [{ column, values, type }] : []
  })
  if (!schema || tests.length < Object.keys(pending).length)
    return { gap: 'the table, or one of its columns, is gone' }
  const where = tests.flatMap(({ column, values, type }) => {
    const texts = values.map((value) => (value === null ? [null] : keyTexts(value, type)))
    return texts.every((some) => some !== undefined) ? [[column, texts.flat()] as const] : []
  })
  const answer = await rowsFor({ table, where: Object.fromEntries(where) }, snapshot)
  if ('gap' in answer) return answer
  const rows = answer.rows.filter((row) =>
    tests.every(({ column, values, type }) => values.some((one) => isIntended(cell(row, column), one, type))),
  )
  // Jobs that have no key all get one id, so such a queue is awaited until it is empty.
  return { ids: new Set(rows.map((row) => rowIdentity({ table, key: pick(row, schema.key) }))) }
}
