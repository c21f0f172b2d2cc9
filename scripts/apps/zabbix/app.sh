#!/usr/bin/env bash
# A throwaway Zabbix 6.0 on 127.0.0.1: its front end with the stock templates. No server runs, so nothing is monitored.
# Every kind is a call of the JSON-RPC API. alice is user 3, and bob is user 4.
# ../common.sh has the commands.
. "$(dirname "$(realpath "$0")")/../common.sh"

marker=site engines=(postgres) users=(alice bob)
kinds=(host-create host-edit item-create macro-create maintenance-delete)

is_installed() { [[ -d $prefix/files ]]; }
install_app() {
  install_packages php-cli php-pgsql php-bcmath php-mbstring php-xml
  unpack_packages zabbix-frontend-php zabbix-server-pgsql
}

# rpc METHOD PARAMS [TOKEN]: prints the result. Zabbix answers 200 to a call that it refuses.
rpc() {
  local reply token=${3-$(<"$dir/$user.cookie")}
  reply=$(http --json "$(obj jsonrpc 2.0 method "$1" params: "$2" id: 1 ${token:+auth "$token"})" "$base/api_jsonrpc.php")
  jq -er .result <<<"$reply" || die "$1 was refused: $reply"
}
sign_in() { rpc user.login "$(obj username "$1" password "$2")" ''; }

# seed METHOD JQ: one call with an object for each number up to $pool.
seed() { rpc "$1" "$(jq -nc "[range(1; $pool + 1) | $2]")" "$admin" >/dev/null; }

# The seeded hosts have the ids from 20001, and the seeded maintenances those from 1.
start() {
  local admin share=$prefix/files/usr/share
  { zcat "$share"/zabbix-server-pgsql/{schema,images,data}.sql.gz
    echo "INSERT INTO ids VALUES ('hosts', 'hostid', 20000); ANALYZE;"; } | psql -qXv ON_ERROR_STOP=1 "$db_url" >"$dir/log"
  cp -r "$share/zabbix" "$dir/site"
  sed -i "s|/etc/zabbix/zabbix.conf.php|$dir/zabbix.conf.php|" "$dir/site/include/classes/core/CConfigFile.php"
  cat >"$dir/zabbix.conf.php" <<PHP
<?php
\$DB = ['TYPE' => 'POSTGRESQL', 'SERVER' => '127.0.0.1', 'PORT' => '$((port + 1))', 'DATABASE' => 'app', 'USER' => 'app',
  'PASSWORD' => '', 'SCHEMA' => '', 'ENCRYPTION' => false, 'DOUBLE_IEEE754' => true];
// These calls never ask the server. The port is the front end's own, so that nothing else could be reached.
\$ZBX_SERVER = '127.0.0.1';
\$ZBX_SERVER_PORT = '$port';
PHP
  serve robots.txt php -d opcache.enable_cli=1 -d date.timezone=UTC -S "127.0.0.1:$port" -t "$dir/site"
  admin=$(sign_in Admin zabbix)
  rpc user.create "$(jq -nc --arg p $password '["alice", "bob"] | map({username: ., passwd: $p, roleid: 3, usrgrps: [{usrgrpid: 7}]})')" "$admin" >/dev/null
  seed host.create '{host: "seeded-\(.)", description: "Rack \(.)", groups: [{groupid: 2}], macros: [{macro: "{$RACK}", value: "R\(.)"}]}'
  seed maintenance.create '{name: "Patch day \(.)", description: "Round \(.)", active_since: 1900000020, active_till: 1900086420,
    groups: [{groupid: 2}], timeperiods: [{period: 3600, start_date: 1900000020}]}'
}

login() { sign_in "$user" $password >"$dir/$user.cookie"; }

send() {
  local host=$((20000 + i))
  case $kind in
    host-create)
      sent=$(obj host "web-$n" description "$text" groups: "[{\"groupid\":\"$((5 + n % 3))\"}]" \
        interfaces: "[$(obj type: 1 main: 1 useip: 1 ip "192.0.2.$n" dns '' port 10050)]")
      rpc host.create "$sent" ;;
    host-edit)
      sent=$(obj hostid $host name "Till $n" description "$text")
      rpc host.update "$sent" ;;
    item-create)
      sent=$(obj hostid $host name "$text" key_ "orders.$n" type: 2 value_type: 3 units pcs)
      rpc item.create "$sent" ;;
    macro-create)
      sent=$(obj hostid $host macro "{\$LIMIT_$n}" value $((n * 7 + 100)) description "$text")
      rpc usermacro.create "$sent" ;;
    maintenance-delete)
      where=$(obj maintenanceid $i)
      rpc maintenance.delete "[\"$i\"]" ;;
  esac
}

main "$@"
