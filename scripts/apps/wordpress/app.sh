#!/usr/bin/env bash
# A throwaway WordPress (Debian's) on PHP's built-in server on 127.0.0.1, with mail, cron and all requests out off.
# form-* kinds post an HTML form; the others use the REST API.
# ../common.sh has the commands.
. "$(dirname "$(realpath "$0")")/../common.sh"

marker=site engines=(mariadb) users=(alice bob)
prefix=${XDG_CACHE_HOME:-$HOME/.cache}/readback-apps/wordpress
packages=(php-cli php-mysql php-xml php-mbstring)
kinds=(post-create post-edit post-trash comment-delete form-comment form-tag form-profile)

api() { http -X "$1" "$base/wp-json/wp/v2/$2" -u "$user:$(<"$dir/$user.token")" ${3:+--json "$3"} -o /dev/null; }
browse() { http -b "$(<"$dir/$user.cookie")" "$@"; }

# submit ACTION PATTERN <BODY: post a form, and expect a redirect that fits PATTERN.
submit() {
  [[ $(browse --data-binary @- -o /dev/null -w '%{redirect_url}' "$base/$1") =~ $2 ]] || die "$1 was refused"
}

# form PAGE FORM_ID JSON: the body a browser would post, with JSON's fields over the page's own.
form() { browse "$base/$1" | php "$here/fill.php" "$2" "$3"; }

# The package is unpacked and not installed, because it would bring a web server that listens on every address.
install_app() {
  install_packages "${packages[@]}"
  unpack_packages wordpress
}

configure() {
  cp -r "$prefix/files/usr/share/wordpress" "$dir/site"
  mkdir -p "$dir/site/wp-content/"{mu-plugins,themes}
  cat >"$dir/site/wp-config.php" <<PHP
<?php
foreach ([
  'DB_NAME' => 'app', 'DB_USER' => 'app', 'DB_PASSWORD' => '', 'DB_HOST' => '127.0.0.1:$((port + 1))',
  'DB_CHARSET' => 'utf8mb4', 'DB_COLLATE' => '', 'WP_HOME' => '$base', 'WP_SITEURL' => '$base',
  'WP_ENVIRONMENT_TYPE' => 'local', 'WP_HTTP_BLOCK_EXTERNAL' => true, 'DISABLE_WP_CRON' => true,
  'AUTOMATIC_UPDATER_DISABLED' => true, 'DISALLOW_FILE_MODS' => true,
] as \$name => \$value) define(\$name, \$value);
\$table_prefix = 'wp_';
defined('ABSPATH') || define('ABSPATH', __DIR__ . '/');
require_once ABSPATH . 'wp-settings.php';
PHP
  cat >"$dir/site/wp-content/mu-plugins/offline.php" <<'PHP'
<?php
add_filter('pre_http_request', fn() => new WP_Error('offline', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_true');
foreach (['core', 'plugins', 'themes'] as $part) add_action('init', fn() => remove_action('admin_init', "_maybe_update_$part"));
PHP
}

# The first use of a token or of the admin pages writes rows that later uses do not.
login() {
  http -c "$jar" -d "log=$user&pwd=$password" "$base/wp-login.php" >/dev/null
  save_cookies
  grep -q wordpress_logged_in "$dir/$user.cookie"
  api GET users/me
  browse "$base/wp-admin/profile.php" >/dev/null
}

is_installed() { [[ -d $prefix/files ]]; }

start() {
  configure
  php "$here/seed.php" "$dir" "$password" "$pool" >"$dir/log" 2>&1
  serve wp-login.php php -d opcache.enable_cli=1 -S "127.0.0.1:$port" -t "$dir/site"
}

send() {
  case $kind in
    post-create)
      sent=$(obj title "Café news $n" content "It's here: part $n." status publish \
        categories: "[$((2 + n % 3))]" tags: "[$((5 + n % 3)), $((8 + n % 2))]")
      api POST posts "$sent" ;;
    post-edit)
      sent=$(obj title "Corrected $n" content "Zoë's second draft, $n.") where=$(obj id: $((100 + i)))
      api POST "posts/$((100 + i))" "$sent" ;;
    post-trash)
      where=$(obj id: $((100 + pool + i)))
      api DELETE "posts/$((100 + pool + i))" ;;
    comment-delete)
      where=$(obj id: $((1 + i)))
      api DELETE "comments/$((1 + i))?force=true" ;;
    form-comment)
      sent=$(obj comment "Thanks, that's clear now ($n)." comment_post_ID $((100 + i)) comment_parent 0 submit 'Post Comment')
      jq -j 'to_entries | map(@uri "\(.key)=\(.value)") | join("&")' <<<"$sent" | submit wp-comments-post.php '#comment-[0-9]+$' ;;
    form-tag)
      sent=$(obj tag-name "Crème & tea $n" description "Posts on topic $n")
      form 'wp-admin/edit-tags.php?taxonomy=post_tag' addtag "$sent" | submit wp-admin/edit-tags.php 'message=1' ;;
    form-profile)
      sent=$(obj first_name "Zoë $n" last_name "O'Neil $n" url "https://example.test/$n")
      form wp-admin/profile.php your-profile "$sent" | submit wp-admin/profile.php 'updated=1' ;;
  esac
}

main "$@"
