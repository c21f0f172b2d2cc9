const TRACEPARENT = /\btraceparent='00-([\da-f]{32})-/g

/** The trace ids in a statement's sqlcommenter comment, which stands at its start or its end. */
export function traceIds(sql: string): string[] {
  if (!sql.includes('traceparent=')) return []
  const text = sql.trim().replace(/;$/, '').trimEnd()
  // A comment elsewhere may be part of a value that a user typed.
  const leading = text.startsWith('/*') ? text.slice(0, text.indexOf('*/') + 1) : ''
  const trailing = text.endsWith('*/') && text.includes('/*') ? text.slice(text.lastIndexOf('/*')) : ''
  return [...new Set([...`${leading} ${trailing}`.matchAll(TRACEPARENT)].flatMap(([, id]) => id ?? []))]
}
