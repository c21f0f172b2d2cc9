/** `X-Cache`, `X-Cache-Status`, `CF-Cache-Status`, `X-Proxy-Cache`, `X-Vercel-Cache` and the like. */
const CACHE_HEADER = /(^|-)\w*cache(d|d-response|-status|-state|-result|-remote|-hit)?$/
const SERVED = /(?<![a-z])(hit|fresh|stale|updating|cached)(?![a-z]|-for-)|^(true|yes|1)$/i
/** The cache asked the server, and was told that its copy is current. */
const REVALIDATED = /refresh_?hit/gi

/** Whether any cache on the way says that it answered from its store. */
export function cameFromCache(headers: Readonly<Record<string, string>>): boolean {
  return Object.entries(headers).some(([name, value]) => {
    if (name === 'age' || name === 'x-cache-hits') return /[1-9]/.test(value)
    // Varnish adds the id of the request that filled the cache.
    if (name === 'x-varnish') return /\d +\d/.test(value)
    // Express's apicache names its store only in a reply that it took from there.
    if (name === 'apicache-store') return true
    if (name === 'server-timing') return /cache-hit|cache; *desc="?hit/i.test(value)
    if (name === 'warning') return /(^|, *)11[0-3] /.test(value)
    if (name === 'cache-status' && value.includes(';')) return value.split(',').some(isStoredAnswer)
    return CACHE_HEADER.test(name) && SERVED.test(value.replace(REVALIDATED, ''))
  })
}

/** One cache's entry in a `Cache-Status` header. A collapsed request shares the answer to an earlier one. */
function isStoredAnswer(entry: string): boolean {
  return /;\s*(hit|collapsed)(=\?1)?\s*(;|$)/i.test(entry)
}
