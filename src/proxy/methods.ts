const READS = new Set(['GET', 'HEAD', 'OPTIONS', 'TRACE'])

/** Whether the method is one that may change something. */
export function isWriteMethod(method: string): boolean {
  return !READS.has(method.toUpperCase())
}
