# VENDURE_DB=postgres://reader@127.0.0.1/vendure npx readback shadow --config examples/vendure/shadow.yaml
upstream: http://127.0.0.1:3000

actor:
  header: Authorization
  pattern: '^Bearer (\S+)$'
  lookup: session.userId
  where: {token: {param: credential}}

routes:
  - name: customer-create
    write: POST /admin-api
    when: {operationName: CreateCustomer}
    refused: {reply: {errors: {present: true}, data.*.errorCode: {present: true}}}
    contract: customer-create.yaml
    params:
      firstName: variables.input.firstName
      lastName: variables.input.lastName
      emailAddress: variables.input.emailAddress
      phoneNumber: variables.input.phoneNumber

  - name: product-update
    write: POST /admin-api
    when: {operationName: UpdateProduct}
    refused: {reply: {errors: {present: true}}}
    contract: product-update.yaml
    params:
      id: variables.input.id
      languageCode: variables.input.translations.0.languageCode
      name: variables.input.translations.0.name
      description: variables.input.translations.0.description

  - name: variants-reprice
    write: POST /admin-api
    when: {operationName: UpdateVariants}
    refused: {reply: {errors: {present: true}}}
    contract: variants-reprice.yaml
    params:
      ids: variables.input.*.id
      prices: variables.input.*.price
