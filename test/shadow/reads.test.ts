import { expect, test } from 'vitest'
import { shadowed } from './shop.js'

const overRest = ({ app }) => ({
  'order.yaml': `
verifier: {kind: rest, base_url: "${app.url}", records_path: /orders, records_key: null}
effects:
  - {kind: record_written, count_new_only: true, match: {ref: {param: ref}, shop: {param: shop}}}`,
})

test('with no option set, a duplicate that a REST read shows after half a second is refuted', async () => {
  const { app, send, checked } = await shadowed({ files: overRest, config: { quiet_s: undefined } })
  app.handle = (save) => save().then(() => void setTimeout(save, 500))
  await send('/shops/north/orders', { ref: 'a' })
  await expect.poll(() => checked, { timeout: 30_000 }).toHaveLength(1)
  expect(JSON.stringify(checked)).toMatch(/REFUTED.*2 new matching records/)
})
