#!/usr/bin/env bash
# A throwaway Vendure 3.8 on 127.0.0.1, with its worker, job queue and search index, and with telemetry off.
# Every kind is a mutation of the GraphQL admin API. The worker updates the search index after the answer.
# ../common.sh has the commands.
. "$(dirname "$(realpath "$0")")/../common.sh"

marker=vendure engines=(postgres) users=(alice bob)
kinds=(customer-create product-update variants-reprice order-transition)

# mutate OPERATION PARAMETERS FIELD VARIABLES. Vendure answers 200 to a write that it refuses.
mutate() {
  local reply
  reply=$(http -H "Authorization: Bearer $(<"$dir/$user.token")" "$base/admin-api" \
    --json "{\"operationName\":\"$1\",\"query\":\"mutation $1($2) { $3 }\",\"variables\":$4}")
  [[ $reply != *'"error'* ]] || die "$1 was refused: $reply"
}

# await COMMAND...: until it succeeds, for as long as the server lives.
await() {
  for _ in {1..1800}; do "$@" && return; alive || break; sleep 0.5; done
  die "gave up waiting for: $*"
}

is_installed() { [[ -e $prefix/installed ]]; }
install_app() {
  ! is_installed || return 0
  mkdir -p "$prefix" && cd "$prefix"
  [[ -e package.json ]] || echo '{"private":true}' >package.json
  # Without scripts, or the optional re2 would be compiled, which takes minutes.
  npm install --ignore-scripts --no-audit --no-fund --save-exact @vendure/core@3.8.2 pg@8
  touch installed
}

start() {
  mkdir "$dir/$marker"
  serve health env -C "$dir/$marker" "NODE_PATH=$prefix/node_modules" VENDURE_DISABLE_TELEMETRY=true TZ=UTC \
    "DB_URL=$db_url" "PORT=$port" "PASSWORD=$password" "POOL=$pool" node "$here/main.cjs" server "$dir/$marker"
  await test -e "$dir/$marker/seeded"
}

login() {
  http -c "$jar" -D - -o /dev/null "$base/admin-api" \
    --json "$(obj query "mutation { login(username: \"$user\", password: \"$password\") { __typename } }")" |
    grep -oP '^vendure-auth-token: \K\w+' >"$dir/$user.token"
  save_cookies
}

is_idle() { [[ $(psql "$db_url" -Atc 'SELECT count(*) FROM job_record WHERE NOT "isSettled"') == 0 ]]; }
settle() { await is_idle; }

send() {
  case $kind in
    customer-create)
      sent=$(obj firstName "Åse $n" lastName "Berg-$((n * 7))" emailAddress "Ase.$n@example.test" phoneNumber "+47 555 $((1000 + n))")
      mutate CreateCustomer '$input: CreateCustomerInput!' \
        'createCustomer(input: $input) { ... on ErrorResult { errorCode } }' "{\"input\":$sent}" ;;
    product-update)
      sent=$(obj id $i translations: "[$(obj languageCode en name "Linen shirt $n" description "$text")]")
      mutate UpdateProduct '$input: UpdateProductInput!' 'updateProduct(input: $input) { id }' "{\"input\":$sent}" ;;
    variants-reprice) # Product I has the variants 3I-2 to 3I. This reprices the first two.
      sent=$(obj input: "[{\"id\":\"$((3 * i - 2))\",\"price\":$((2000 + 10 * n))},{\"id\":\"$((3 * i - 1))\",\"price\":$((2005 + 10 * n))}]")
      mutate UpdateVariants '$input: [UpdateProductVariantInput!]!' 'updateProductVariants(input: $input) { id }' "$sent" ;;
    order-transition)
      sent=$(obj id $i state ArrangingPayment)
      mutate TransitionOrder '$id: ID!, $state: String!' \
        'transitionOrderToState(id: $id, state: $state) { ... on ErrorResult { errorCode } }' "$sent" ;;
  esac
}

main "$@"
