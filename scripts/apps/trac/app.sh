#!/usr/bin/env bash
# A throwaway Trac 1.6 on 127.0.0.1, with mail off. Every kind loads a page and posts its form. A user's id is the name.
# ../common.sh has the commands.
. "$(dirname "$(realpath "$0")")/../common.sh"

marker=tracker engines=(sqlite) users=(alice bob) sqlite_file=tracker/db/trac.db
kinds=(ticket-create ticket-comment ticket-close wiki-edit milestone-create)

is_installed() { [[ -e $prefix/bin/tracd ]]; }
install_app() { install_python_app Trac==1.6 'setuptools<80'; }

# form PAGE FORM_ID TARGET JSON: load PAGE, post its form to TARGET, and expect a redirect.
form() {
  local cookie status
  cookie=$(<"$dir/$user.cookie")
  status=$(http -b "$cookie" "$base/$1" | fill "$4" "$2" | http -b "$cookie" --data-binary @- -o /dev/null -w '%{http_code}' "$base/$3")
  [[ $status == 303 ]] || die "$3 was refused"
}

# Tickets 1 to $pool are for comments, and the next $pool for closing.
start() {
  "$prefix/bin/trac-admin" "$dir/tracker" initenv Tracker sqlite:db/trac.db >"$dir/log" 2>&1
  "$prefix/bin/python" - "$dir" "$pool" "$password" >>"$dir/log" 2>&1 <<'PYTHON'
import base64, hashlib, sys
from trac.env import Environment
from trac.perm import PermissionSystem
from trac.ticket.model import Milestone, Ticket
from trac.wiki.model import WikiPage
home, pool, password = sys.argv[1], int(sys.argv[2]), sys.argv[3]
env = Environment(home + '/tracker')
digest = base64.b64encode(hashlib.sha1(password.encode()).digest()).decode()
with open(home + '/htpasswd', 'w') as file:
    for name in ('alice', 'bob'):
        file.write(f'{name}:{{SHA}}{digest}\n')
        PermissionSystem(env).grant_permission(name, 'TRAC_ADMIN')
for i in range(1, 2 * pool + 1):
    ticket = Ticket(env)
    ticket.populate(dict(summary=f'Seeded ticket {i}', description=f'Seen on desk {i}', reporter='carol', owner='dave',
                         status='new', component=f'component{1 + i % 2}', milestone=f'milestone{1 + i % 4}'))
    ticket.insert()
    for note in range(i % 3):
        ticket.save_changes('carol', f'Note {note} on {i}')
for i in range(1, pool + 1):
    page = WikiPage(env, f'Guide{i}')
    for version in range(1 + i % 2):
        page.text = f'Draft {version} of guide {i}'
        page.save('carol', 'Seeded')
    milestone = Milestone(env)
    milestone.name, milestone.description = f'Seeded {i}', f'Goal {i}'
    milestone.insert()
PYTHON
  serve wiki "$prefix/bin/tracd" --single-env --hostname 127.0.0.1 --port "$port" --basic-auth "*,$dir/htpasswd,trac" "$dir/tracker"
}

login() {
  http -u "$user:$password" -c "$jar" "$base/login" >/dev/null
  http -b "$jar" -c "$jar" "$base/newticket" >/dev/null
  save_cookies
  grep -q trac_auth "$dir/$user.cookie"
}

send() {
  local priorities=(minor major critical)
  case $kind in
    ticket-create)
      sent=$(obj field_summary "$text" field_description "Printer $n jams on tray $((n % 4))" \
        field_priority "${priorities[n % 3]}" field_component "component$((1 + n % 2))" submit 'Create ticket')
      form newticket propertyform newticket "$sent" ;;
    ticket-comment)
      sent=$(obj comment "$text" submit 'Submit changes') where=$(obj id: $i)
      form "ticket/$i" propertyform "ticket/$i" "$sent" ;;
    ticket-close)
      sent=$(obj comment "$text" action resolve submit 'Submit changes') where=$(obj id: $((pool + i)))
      form "ticket/$((pool + i))" propertyform "ticket/$((pool + i))" "$sent" ;;
    wiki-edit)
      sent=$(obj text "$text" comment "Correction $n" save 'Submit changes') where=$(obj name "Guide$i")
      form "wiki/Guide$i?action=edit" edit "wiki/Guide$i" "$sent" ;;
    milestone-create)
      sent=$(obj name "Release $n" description "$text" add 'Add milestone')
      form 'milestone?action=new' edit milestone "$sent" ;;
  esac
}

main "$@"
