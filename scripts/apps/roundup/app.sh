#!/usr/bin/env bash
# A throwaway Roundup 2.6 with its classic tracker, on 127.0.0.1. Its mail goes to a file.
# The kinds use the REST API, but for form-note. alice is user 3, and bob is user 4.
# ../common.sh has the commands.
. "$(dirname "$(realpath "$0")")/../common.sh"

marker=tracker engines=(sqlite) users=(alice bob) sqlite_file=tracker/db/db
kinds=(issue-create issue-edit issue-retire keyword-create form-note)

is_installed() { [[ -e $prefix/bin/roundup-server ]]; }
install_app() { install_python_app roundup==2.6.0; }

# Roundup takes a write only from the origin that it was set up with, whatever proxy carries it.
as_user() {
  local origin
  origin=$(<"$dir/origin")
  http -u "$user:$password" -H "Host: ${origin#*//}" -H "Origin: $origin" -H "Referer: $origin/t/" "$@"
}
api() { as_user -X "$1" -H 'X-Requested-With: rest' "${@:3}" "$base/t/rest/data/$2"; }
etag() { api GET "$1" | jq -r '.data["@etag"]'; }

# Issues 1 to $pool are for edits, the next $pool for notes, and the last $pool for retiring.
start() {
  echo "$base" >"$dir/origin"
  {
    "$prefix/bin/roundup-admin" -i "$dir/tracker" install classic sqlite \
      "password_pbkdf2_default_rounds=1000,tracker_web=$base/t/,mail_domain=example.test,mail_host=localhost,mail_debug=$dir/mail.log"
    "$prefix/bin/roundup-admin" -i "$dir/tracker" initialise "$password"
    "$prefix/bin/python" - "$dir/tracker" "$pool" "$password" <<'PYTHON'
import sys
from roundup import instance, password
db, pool = instance.open(sys.argv[1]).open('admin'), int(sys.argv[2])
db.tx_Source = 'cli'
for name in ('alice', 'bob'):
    secret = password.Password(sys.argv[3], scheme='SSHA', config=db.config)
    db.user.create(username=name, password=secret, address=name + '@example.test', roles='Admin')
for i in range(1, pool + 1):
    db.keyword.create(name=f'topic{i}')
for i in range(1, 3 * pool + 1):
    db.issue.create(title=f'Seeded issue {i}', priority=str(1 + i % 5), keyword=[str(1 + i % 7)])
db.commit()
PYTHON
  } >"$dir/log" 2>&1
  # The server does not run as root. It then becomes another user, who needs a copy that it can read.
  local as=()
  cp -r "$prefix"/lib/python*/site-packages/roundup "$dir"
  ((EUID != 0)) || { chown -R nobody "$dir"; as=(-u nobody); }
  serve t/ env "PYTHONPATH=$dir" /usr/bin/python3 "$prefix/bin/roundup-server" "${as[@]}" -n 127.0.0.1 -p "$port" "t=$dir/tracker"
}

# The first request of a user rehashes the password.
login() { api GET status >/dev/null && : >"$dir/$user.cookie"; }

send() {
  local id
  case $kind in
    issue-create)
      sent=$(obj title "$text" priority $((1 + n % 5)) keyword: "[\"$((1 + n % 7))\", \"$((8 + n % 5))\"]")
      api POST issue --json "$sent" ;;
    issue-edit)
      sent=$(obj title "$text" status $((2 + n % 5))) where=$(obj id: $i)
      api PUT "issue/$i" -H "If-Match: $(etag "issue/$i")" --json "$sent" ;;
    issue-retire)
      id=$((2 * pool + i)) where=$(obj id: $id)
      api DELETE "issue/$id" -H "If-Match: $(etag "issue/$id")" ;;
    keyword-create)
      sent=$(obj name "Café & crew $n")
      api POST keyword --json "$sent" ;;
    form-note)
      id=$((pool + i)) sent=$(obj @note "$text") where=$(obj id: $id)
      [[ $(as_user "$base/t/issue$id" | fill "$sent" itemSynopsis |
        as_user --data-binary @- -o /dev/null -w '%{redirect_url}' "$base/t/issue$id") == *ok_message* ]] || die "the note was refused" ;;
  esac
}

main "$@"
