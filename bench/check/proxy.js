import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { loadShadowConfig, startShadow } from '../../dist/index.js'
import { finish } from './child.js'
import { contract } from './workload.js'

const { folder, readerUrl, method, upstream } = JSON.parse(process.argv[2])
mkdirSync(folder)
writeFileSync(join(folder, 'verify.yaml'), contract(readerUrl, method))
writeFileSync(join(folder, 'shadow.yaml'), 'routes: [{name: save, write: POST /save, contract: verify.yaml}]')
const config = await loadShadowConfig(join(folder, 'shadow.yaml'), { upstream, listen: 0 })
const shadow = await startShadow({ config, out: join(folder, 'out') })
process.send({ url: shadow.url })
await once(process, 'message')
const { counts, errors } = await shadow.finish()
finish({ counts, errors })
