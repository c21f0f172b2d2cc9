verifier: {kind: database, url: "sqlite:shop.db"}
effects:
  - kind: record_written
    table: orders
    count_new_only: true
    timeout_s: 1
    match: {shop: {param: shop}, ref: {param: ref}, cents: {param: cents}}
