// One process that checks its orders with the library, one after another.
import { parseContract, verify } from '../../dist/index.js'
import { finish } from '../check/child.js'
import { contract, openPool, orderSql } from './shop.js'

const { url, clerk, checks } = JSON.parse(process.argv[2])
const [exec, check] = [
  await openPool(url, 1),
  parseContract(contract(url, true), { file: 'order.yaml', env: {} }),
]
const verdicts = []
for (let n = 0; n < checks; n++) {
  const params = { ref: `worker-${clerk}-${n}`, shop: `S${1 + (n % 2)}`, cents: 100 + n }
  const place = () => exec(orderSql({ ...params, clerk, fault: undefined }))
  verdicts.push((await verify(check, { params, actor: String(clerk) }, place)).verdict)
}
finish({ verdicts })
process.once('disconnect', () => process.exit())
