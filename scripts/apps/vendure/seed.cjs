// Two staff, a few draft orders, and `pool` each of customers, tags, and products with three variants.
// @ts-expect-error app.sh installs it outside the checkout.
const { Populator, TransactionalConnection } = require('@vendure/core')

const ORDERS = 8
const SIZES = ['S', 'M', 'L']
const named = (name) => `translations: [{languageCode: en, name: "${name}"}]`

function client(base) {
  let token
  return async (...fields) => {
    const query = `mutation { ${fields.map((field, at) => `m${at}: ${field}`).join('\n')} }`
    const headers = { 'content-type': 'application/json', ...(token && { authorization: `Bearer ${token}` }) }
    const reply = await fetch(`${base}/admin-api`, {
      method: 'POST',
      headers,
      body: JSON.stringify({ query }),
    })
    token = reply.headers.get('vendure-auth-token') ?? token
    const text = await reply.text()
    if (/"errors"|"errorCode"/.test(text)) throw new Error(`${query.slice(0, 200)}: ${text.slice(0, 500)}`)
    return JSON.parse(text).data.m0
  }
}

exports.seed = async (app, base, password, pool) => {
  await app.get(Populator).populateInitialData({
    defaultLanguage: 'en',
    defaultZone: 'Europe',
    countries: [{ name: 'Norway', code: 'NO', zone: 'Europe' }],
    taxRates: [{ name: 'Standard', percentage: 20 }],
    shippingMethods: [{ name: 'Standard', price: 500 }],
    paymentMethods: [],
    collections: [],
  })
  const mutate = client(base)
  const checked = '{ ... on ErrorResult { errorCode } }'
  await mutate(`login(username: "superadmin", password: "${password}") ${checked}`)

  const permissions = ['Catalog', 'Customer', 'Order'].flatMap((what) =>
    ['Create', 'Read', 'Update'].map((how) => how + what),
  )
  const role = await mutate(
    `createRole(input: {code: "staff", description: "Staff", permissions: [${permissions}]}) { id }`,
  )
  for (const name of ['alice', 'bob']) {
    await mutate(`createAdministrator(input: {firstName: "${name}", lastName: "Staff", emailAddress: "${name}",
      password: "${password}", roleIds: [${role.id}]}) { id }`)
  }
  const group = await mutate(`createProductOptionGroup(input: {code: "size", ${named('Size')},
    options: [${SIZES.map((size) => `{code: "${size}", ${named(size)}}`)}]}) { id options { id } }`)
  for (let n = 1; n <= pool; n++) {
    const variants = SIZES.map(
      (size, at) => `{productId: ${n}, sku: "SH-${n}-${size}", price: 1000, stockOnHand: 500,
        optionIds: [${group.options[at].id}], ${named(`Shirt ${n} ${size}`)}}`,
    )
    await mutate(
      `createProduct(input: {translations: [{languageCode: en, name: "Shirt ${n}", slug: "shirt-${n}", description: "Plain"}]}) { id }`,
      `addOptionGroupToProduct(productId: ${n}, optionGroupId: ${group.id}) { id }`,
      `createProductVariants(input: [${variants}]) { id }`,
      `createCustomer(input: {firstName: "Old ${n}", lastName: "Client", emailAddress: "old${n}@example.test"}) ${checked}`,
      `createTag(input: {value: "spare-${n}"}) { id }`,
    )
  }
  for (let n = 1; n <= Math.min(pool, ORDERS); n++) {
    await mutate(
      'createDraftOrder { id }',
      `addItemToDraftOrder(orderId: ${n}, input: {productVariantId: ${3 * n}, quantity: 1}) ${checked}`,
      `setCustomerForDraftOrder(orderId: ${n}, customerId: ${n}) ${checked}`,
      `setDraftOrderShippingMethod(orderId: ${n}, shippingMethodId: 1) ${checked}`,
    )
  }
  // One job that builds the whole index is much quicker than the hundreds that seeding has queued.
  await app.get(TransactionalConnection).rawConnection.query('DELETE FROM job_record')
  await mutate('reindex { id }')
}
