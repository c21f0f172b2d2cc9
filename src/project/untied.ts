import type { Move } from './findings.js'

const UNTIED = /rows of (.+) were (added|changed|removed)(?: \((.*)\))? in (\d+) of (\d+) recordings/

/** The move that a question is about, if it asks about rows that nothing ties to the save. */
export function untiedIn(question: string): { move: Move; seen: string; of: string } | undefined {
  const [, table, change, columns, seen = '', of = ''] = UNTIED.exec(question) ?? []
  if (table === undefined) return undefined
  return { move: { table, change: change as Move['change'], columns: columns?.split(', ') ?? [] }, seen, of }
}
