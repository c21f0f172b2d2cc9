import { onTestFinished } from 'vitest'
import { loadShadowConfig } from '../../src/index.js'
import { startPage } from '../../src/web/start-page.js'
import { shopWithEvidence } from '../evidence/shop.js'

/** The page of a shadow run on the shop. `guard.now` is the state that its guard reports. */
export async function shopWithPage(options = {}) {
  const shop = await shopWithEvidence()
  const guard = {
    now: { status: 'open' },
    releases: [],
    state: () => guard.now,
    release: async (by) => {
      guard.releases.push(by)
      guard.now = { status: 'open' }
    },
  }
  const config = await loadShadowConfig(`${shop.dir}/shadow.yaml`)
  const sources = {
    mode: 'shadow',
    proxyUrl: shop.shadow.url,
    evidence: shop.store,
    out: shop.out,
    config,
    guard,
  }
  const page = await startPage({ ...sources, ...options })
  onTestFinished(() => page.close())
  const { origin, host, searchParams } = new URL(page.url)
  return { ...shop, page, guard, origin, host, token: searchParams.get('token') }
}
