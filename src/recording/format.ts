export const FILES = {
  meta: 'meta.json',
  events: 'events.jsonl',
  network: 'network.jsonl',
  database: 'database.json',
} as const

/** The `schema` of each file. OpenAdapt's `meta.json` has none. */
export const SCHEMAS = {
  meta: 'readback.recording/1',
  network: 'openadapt.network-capture/1',
  database: 'readback.recorded-database/1',
} as const
