#!/usr/bin/env bash
# A throwaway Wagtail 8.1 (a stock "wagtail start") on 127.0.0.1, with its update check and Gravatar off.
# Every kind loads a page of the admin and posts its form. alice is user 2, and bob is user 3.
# ../common.sh has the commands.
. "$(dirname "$(realpath "$0")")/../common.sh"

marker=manage.py engines=(sqlite) users=(alice bob) sqlite_file=db.sqlite3
kinds=(page-create page-edit page-unpublish redirect-create user-edit)

is_installed() { [[ -e $prefix/bin/wagtail ]]; }
install_app() { install_python_app wagtail==8.1.1; }

# form PAGE JSON [FORM_ID]: load PAGE, post its form, and expect a redirect.
form() {
  local cookie reply
  cookie=$(<"$dir/$user.cookie")
  reply=$(http -b "$cookie" "$base/admin/$1/" | fill "${@:2}" |
    http -b "$cookie" --data-binary @- -o /dev/null -w '%{redirect_url}' "$base/admin/$1/")
  [[ $reply == */admin/* && $reply != *next=* ]] || die "$1 was refused"
}

# Under the home page, which is page 3, the first $pool pages are for edits and the next $pool for unpublishing.
start() {
  local manage=(env -u DJANGO_SETTINGS_MODULE "$prefix/bin/python" "$dir/manage.py")
  "$prefix/bin/wagtail" start office "$dir" >/dev/null
  echo 'WAGTAIL_ENABLE_UPDATE_CHECK, WAGTAIL_GRAVATAR_PROVIDER_URL = False, None' >>"$dir/office/settings/base.py"
  { "${manage[@]}" migrate; "${manage[@]}" shell -c "
from django.contrib.auth.models import User
from home.models import HomePage
from wagtail.contrib.redirects.models import Redirect
admin, *_ = [User.objects.create_superuser(name, name + '@example.test', '$password') for name in ('admin', 'alice', 'bob')]
home = HomePage.objects.get()
for i in range(1, 2 * $pool + 1):
    home.add_child(instance=HomePage(title=f'Seeded page {i}', owner=admin)).save_revision(user=admin).publish(user=admin)
for i in range(1, $pool + 1):
    Redirect.add_redirect(f'/seeded-{i}', f'https://example.test/{i}')
    User.objects.create_user(f'clerk{i}', f'clerk{i}@example.test', first_name='Kim', last_name=f'Clerk {i}').groups.set([2])"
  } >"$dir/log" 2>&1
  serve admin/login/ "${manage[@]}" runserver --noreload "127.0.0.1:$port"
}

login() {
  http -c "$jar" "$base/admin/login/" | fill "$(obj username "$user" password $password)" |
    http -b "$jar" -c "$jar" --data-binary @- "$base/admin/login/" >/dev/null
  save_cookies
  grep -q sessionid "$dir/$user.cookie"
}

send() {
  case $kind in
    page-create)
      sent=$(obj title "$text" slug "order-$n" action-publish action-publish)
      form pages/add/home/homepage/3 "$sent" page-edit-form ;;
    page-edit)
      sent=$(obj title "$text" search_description "Summary $n") where=$(obj id: $((3 + i)))
      form "pages/$((3 + i))/edit" "$sent" page-edit-form ;;
    page-unpublish)
      where=$(obj id: $((3 + pool + i)))
      form "pages/$((3 + pool + i))/unpublish" {} ;;
    redirect-create)
      sent=$(obj old_path "/old-$n" redirect_link "https://example.test/new-$((n * 7))")
      form redirects/add "$sent" w-editor-form ;;
    user-edit)
      sent=$(obj first_name "Zoë $n" last_name "O'Neil $n" email "zoe$n@example.test") where=$(obj id: $((3 + i)))
      form "users/edit/$((3 + i))" "$sent" w-editor-form ;;
  esac
}

main "$@"
