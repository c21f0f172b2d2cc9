import { UnreadableError } from '../../model/errors.js'

export function parseBaseUrl(baseUrl: string): URL {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined
  if (!url || !/^https?:$/.test(url.protocol))
    throw new UnreadableError('base_url is not an http or https URL')
  return url
}

/** `path`, which may end in a query, below the base's own path. The base's query is kept. */
export function below(base: URL, path: string): URL {
  const url = new URL(
    /^(\?|$)/.test(path)
      ? `${base.origin}${base.pathname}${path}`
      : `${base.origin}${base.pathname.replace(/\/+$/, '')}/${path.replace(/^\/+/, '')}`,
  )
  url.search = [base.search.slice(1), url.search.slice(1)].filter(Boolean).join('&')
  return url
}

export function basicAuthorization(userAndPassword: string): string {
  return `Basic ${Buffer.from(userAndPassword).toString('base64')}`
}

/** The header for a user and password that are written into the URL. */
export function credentialsIn({ username, password }: URL): Record<string, string> {
  if (username + password === '') return {}
  return { authorization: basicAuthorization(decodeURIComponent(`${username}:${password}`)) }
}
