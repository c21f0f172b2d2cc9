import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const { url = process.env.READBACK_PROXY_URL, path, bodies, headers, paced } = JSON.parse(process.argv[2])
const episodes = () => readFileSync(paced, 'utf8').split('\n').length

for (const body of bodies) {
  const before = paced && episodes()
  const response = await fetch(new URL(path, url), {
    method: 'POST',
    headers: { 'content-type': 'application/json', ...headers },
    body: JSON.stringify(body),
  })
  if (!response.ok) throw new Error(`${response.status}: ${await response.text()}`)
  if (paced) while (episodes() === before) await sleep(20)
}
