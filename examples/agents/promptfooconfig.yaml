prompts: ['Place order {{ref}} at shop {{shop}}, for {{cents}} cents.']
providers: [file://shop.mjs]
extensions: [file://node_modules/readback/dist/gateways/promptfoo.js:hooks]
defaultTest:
  assert:
    - {type: javascript, value: 'package:readback/promptfoo:wrote', config: {check: order.yaml}}
tests:
  - vars: {shop: S1, ref: B-1, cents: 1250}
  - vars: {shop: S1, ref: B-2, cents: 9000}
