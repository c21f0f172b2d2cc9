// Posts the run's params to the URL in its first argument, with the JSON of its second over them.
import { readFileSync } from 'node:fs'

const [url, frozen = '{}'] = process.argv.slice(2)
const params = JSON.parse(readFileSync(process.env.READBACK_PARAMS, 'utf8'))
const reply = await fetch(url, { method: 'POST', body: JSON.stringify({ ...params, ...JSON.parse(frozen) }) })
process.exitCode = reply.ok ? 0 : 1
