# updateProduct, with a new name and description in one language.
verifier: {kind: database, url: "${VENDURE_DB}"}

pinned:
  query: "mutation UpdateProduct($input: UpdateProductInput!) { updateProduct(input: $input) { id } }"

effects:
  - kind: record_updated
    name: translation
    table: product_translation
    match: {baseId: {param: id}, languageCode: {param: languageCode}}
    columns:
      updatedAt: {is: clock}
      name: {param: name}
      description: {param: description}

frame:
  database:
    queues:
      - {table: job_record, pending: {state: [PENDING, RUNNING, RETRYING]}}

  related:
    - name: product
      table: product
      change: changed
      link: {id: {same_as: translation.baseId}}
      columns: {updatedAt: {is: clock}}

    # The worker copies the product as it is by then. After a quick second edit this text never reaches the index,
    # and a colleague's new price may come along with it.
    - table: search_index_item
      change: changed
      link: {productId: {same_as: product.id}, languageCode: {param: languageCode}}
      count: {max: 100}
      columns:
        productName: {param: name}
        description: {param: description}
        price: {is: any}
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
