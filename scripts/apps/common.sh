# The script that runs every throwaway app, on 127.0.0.1. Each app's app.sh sources it, and ends with: main "$@"
#   app.sh install
#   app.sh up DIR PORT [ENGINE]                    a database server listens on PORT+1
#   app.sh kinds
#   app.sh write DIR KIND N [BASE_URL] [USER]      USER: alice (default), bob, or admin if the app has one
#   app.sh down DIR
# N picks one of $APP_POOL seeded records (24 unless set), so a close or a delete works once per N mod $APP_POOL.
#
# An app.sh sets `kinds`; `engines`, with the default first; `users`; `sqlite_file`; and `marker`, a name in DIR that
# stands on its server's command line. It defines:
#   install_app, is_installed
#   start    with $port, $base and $db_url set: configures and seeds the app, and calls `serve`
#   login    signs $user in with the cookie jar $jar, and calls `save_cookies`
#   send     with $kind, $n, $i, $text, $base and $user set: makes the write, and sets $sent and $where to JSON
set -euo pipefail
shopt -s inherit_errexit

here=$(dirname "$(realpath "$0")")
pool=${APP_POOL:-24} password=throwaway-pass-1
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/readback-apps/${here##*/}

die() { echo "${here##*/}: $*" >&2; exit 1; }
alive() { grep -qaF "$dir/$marker" "/proc/$(cat "$dir/pid" 2>/dev/null)/cmdline" 2>/dev/null; }
http() { curl -qfsS --noproxy '*' -m 120 "$@"; }

# obj KEY VALUE KEY: JSON ...: a JSON object. A key ending in ":" takes raw JSON.
obj() {
  local args=()
  while (($#)); do
    if [[ $1 == *: ]]; then args+=(--argjson "${1%:}" "$2"); else args+=(--arg "$1" "$2"); fi
    shift 2
  done
  jq -nc '$ARGS.named' "${args[@]}"
}

install_packages() {
  local sudo=()
  [[ $(dpkg-query -Wf '${db:Status-Status}\n' "$@" 2>&1 | sort -u) != installed ]] || return 0
  ((EUID == 0)) || sudo=(sudo)
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "$@"
}

# unpack_packages PACKAGE...: Debian's files alone, under $prefix/files, so that no service is set up.
unpack_packages() {
  [[ ! -d $prefix/files ]] || return 0
  mkdir -p "$prefix"
  (cd "$prefix" && apt-get download "$@" && for deb in *.deb; do dpkg -x "$deb" unpacking; done && rm ./*.deb && mv unpacking files)
}

# install_python_app PACKAGE...: into an environment of its own, at $prefix.
install_python_app() { is_installed || { python3 -m venv "$prefix" && "$prefix/bin/pip" install --quiet "$@"; }; }

# fill JSON [FORM_ID] <PAGE: the body that a browser would post, with JSON's fields over the page's own.
fill() { python3 "$here/../fill-form.py" "$@"; }

save_cookies() { awk -F'\t' 'NF == 7 && !seen[$6]++ { printf "%s=%s; ", $6, $7 }' "$jar" >"$dir/$user.cookie"; }

# serve PATH COMMAND...: run the app's server in a session of its own, and wait until it answers at PATH.
serve() {
  setsid "${@:2}" </dev/null >>"$dir/log" 2>&1 &
  echo $! >"$dir/pid"
  for _ in {1..1200}; do http "$base/$1" >/dev/null 2>&1 && break; kill -0 $!; sleep 0.1; done
}

# An app that goes on writing in the background overrides this.
settle() { :; }

up() {
  local port=$1 engine=${2:-${engines[0]}} base=http://127.0.0.1:$1 db_url user jar
  [[ " ${engines[*]} " == *" $engine "* ]] || die "it runs on: ${engines[*]}"
  is_installed || die "run app.sh install first"
  [[ ! -e $dir/$marker ]] || die "$dir is in use"
  if (: <>"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then die "port $port is taken"; fi
  mkdir -p "$dir"
  trap 'down; tail "$dir/log" >&2 2>/dev/null || :' EXIT
  case $engine in
    sqlite) db_url=sqlite:$dir/$sqlite_file ;;
    # MariaDB servers that start at once in one temporary folder delete each other's files.
    mariadb) db_url=$(TMPDIR=$dir "$here/../db.sh" up mariadb "$dir/db" $((port + 1))) ;;
    *) db_url=$("$here/../db.sh" up "$engine" "$dir/db" $((port + 1))) ;;
  esac
  start
  for user in "${users[@]}"; do
    jar=$dir/$user.jar
    login
  done
  settle
  printf 'APP_URL=%s\nDB_URL=%s\n' "$base" "$db_url" >"$dir/env"
  trap - EXIT
}

write() {
  [[ $2 =~ ^[0-9]+$ ]] || die "N must be a whole number"
  local kind=$1 n=$((10#$2)) base=${3:-$(sed -n 's/^APP_URL=//p' "$dir/env")} user=${4:-alice} sent={} where={}
  local i=$((1 + (n + pool - 1) % pool)) text="Café order #A$n isn't \"done\" & costs $((n * 7)).50"
  [[ " ${kinds[*]} " == *" $kind "* ]] || die "unknown kind $kind"
  [[ -e $dir/$user.cookie ]] || die "unknown user $user"
  base=${base%/}
  send >/dev/null
  jq -sc add <<<"$where $sent"
}

down() {
  if alive; then
    kill "$(<"$dir/pid")"
    for _ in {1..100}; do alive || break; sleep 0.1; done
    ! alive || kill -s KILL "$(<"$dir/pid")"
  fi
  "$here/../db.sh" down "$dir/db"
}

main() {
  dir=$(realpath -m "${2:-.}")
  case "${1-}:$#" in
    install:1) install_app ;;
    kinds:1) printf '%s\n' "${kinds[@]}" ;;
    up:[34] | write:[456] | down:2) "$1" "${@:3}" ;;
    *) sed -n '2,7s/^# *//p' "${BASH_SOURCE[0]}" >&2; echo "ENGINE: ${engines[*]}" >&2; exit 2 ;;
  esac
}
