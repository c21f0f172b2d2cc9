# updateProductVariants, with a new price for each variant in the list.
verifier: {kind: database, url: "${VENDURE_DB}"}

pinned:
  query: "mutation UpdateVariants($input: [UpdateProductVariantInput!]!) { updateProductVariants(input: $input) { id } }"

effects:
  - kind: record_updated
    name: prices
    table: product_variant_price
    count: {each: {param: ids}, beside: [prices]}
    match: {variantId: {item}}
    columns:
      updatedAt: {is: clock}
      price: {item: prices}

frame:
  database:
    queues:
      - {table: job_record, pending: {state: [PENDING, RUNNING, RETRYING]}}

  related:
    - table: product_variant
      change: changed
      count: {each: prices}
      link: {id: {item: variantId}}
      columns: {updatedAt: {is: clock}}

    # The worker copies the variant as it is by then, so after a quick second edit this price never reaches the index.
    - table: search_index_item
      change: changed
      link: {productVariantId: {same_as: prices.variantId}}
      count: {max: 100}
      columns:
        price: {same_as: prices.price}
        priceWithTax: {is: any}

    # Vendure picks a channel on a session's first request.
    - table: session
      change: changed
      link: {userId: {is: actor}}
      columns:
        updatedAt: {is: clock}
        activeChannelId: {lookup: channel.id, where: {code: __default_channel__}, optional: true}

  # Jobs name no row that a rule could link to. `learn` proposes these two rules.
  others:
    background:
      - {table: job_record, change: added}
      - table: job_record
        change: changed
        columns: [attempts, isSettled, progress, result, settledAt, startedAt, state, updatedAt]
