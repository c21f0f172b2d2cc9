import type { ShadowConfig } from '../contract/shadow-config.js'
import type { ProjectConfig } from '../kinds/load-kinds.js'
import { printable } from '../render/terminal.js'

/**
 * Says which of a project's kinds can confirm nothing. The returned function does so for those that a migration has
 * touched since, and never rejects. With a config that is no project's, neither says anything.
 */
export async function noticeLeftOut(config: ShadowConfig | ProjectConfig): Promise<() => Promise<void>> {
  if (!('leftOut' in config)) return async () => {}
  const { watchDrift } = await import('../kinds/watch-drift.js')
  const say = (name: string, why: string, isStale: boolean): void => {
    const next = isStale ? 'Run readback teach, and save one again.' : 'See readback status.'
    process.stderr.write(`readback: ${printable(`${name} confirms nothing, since ${why}. ${next}`)}\n`)
  }
  for (const { name, why, isStale } of config.leftOut) say(name, why, isStale)
  const newlyStale = watchDrift(
    config.project,
    config,
    config.leftOut.map(({ name }) => name),
  )
  return async () => {
    for (const { name, why } of await newlyStale().catch(() => [])) say(name, why, true)
  }
}
