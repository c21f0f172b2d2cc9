import { dirname, isAbsolute, join } from 'node:path'
import type { Contract } from '../../contract/contract.js'
import type { Route } from '../../contract/route.js'
import { parseShadowConfig, type ShadowConfig, type ShadowSettings } from '../../contract/shadow-config.js'
import { type LoadOptions, loadContract } from '../../files/load-contract.js'
import { readText } from '../../files/read-text.js'
import { InputError } from '../../model/errors.js'
import { hasSurfaces } from '../../monitor/read-surfaces.js'

export interface ShadowOverrides extends Partial<ShadowSettings>, Pick<LoadOptions, 'env'> {}

/** Reads a `shadow.yaml` and its contracts. One that still awaits approval is refused. */
export async function loadShadowConfig(file: string, overrides: ShadowOverrides = {}): Promise<ShadowConfig> {
  const config = parseShadowConfig(await readText(file, 'shadow config'), file, overrides)
  const contracts = new Map<string, Contract>()
  const routes: Route[] = []
  for (const route of config.routes) {
    if ('ignore' in route) {
      routes.push(route)
      continue
    }
    const path = isAbsolute(route.contract) ? route.contract : join(dirname(file), route.contract)
    const contract = contracts.get(path) ?? (await loadContract(path, { env: overrides.env }))
    contracts.set(path, contract)
    if (route.followedBy && hasSurfaces(contract)) {
      const problem = `the route ${route.name} has "followed_by", and its contract reads more than a database`
      const hint =
        "Such a read needs the save's params before its first request. Check it against the database alone."
      throw new InputError('invalid-route', problem, hint, { file })
    }
    routes.push({ ...route, contract })
  }
  return { ...config, routes }
}
