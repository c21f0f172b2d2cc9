<?php
// seed.php DIR PASSWORD POOL: installs the site and fills it.
[, $dir, $secret, $pool] = $argv;
define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = '127.0.0.1';
require "$dir/site/wp-load.php";
require ABSPATH . 'wp-admin/includes/upgrade.php';

wp_install('Office', 'admin', 'admin@example.test', false, '', $secret);
foreach (['default_pingback_flag', 'show_avatars', 'comments_notify', 'moderation_notify'] as $off) update_option($off, 0);
$wp_rewrite->set_permalink_structure('/%postname%/');
update_option('rewrite_rules', '');

// Users 2 and 3.
foreach (['alice', 'bob'] as $name) {
    $id = wp_insert_user(['user_login' => $name, 'user_pass' => $secret, 'user_email' => "$name@example.test", 'role' => 'editor']);
    file_put_contents("$dir/$name.token", WP_Application_Passwords::create_new_application_password($id, ['name' => 'trial'])[0]);
}
// Terms 2-4 are categories and 5-10 tags. No write uses the last.
foreach (range(2, 10) as $term) wp_insert_term("Topic $term", $term <= 4 ? 'category' : 'post_tag');
// Posts from 101 are for edits, and the next $pool for the trash. Post 100 + i has comment 1 + i.
foreach (range(1, 2 * $pool) as $i) {
    $post = wp_insert_post([
        'import_id' => 100 + $i, 'post_title' => "Seeded post $i", 'post_content' => "Seeded text $i",
        'post_status' => 'publish', 'post_author' => 1, 'post_category' => [2 + $i % 3],
        'post_date' => gmdate('Y-m-d H:i:s', time() - 86400),
    ]);
    wp_insert_comment(['comment_post_ID' => $post, 'comment_content' => "Seeded comment $i", 'user_id' => 1]);
}

// The trial's faults find a row by a column `id`, so each table gets a view that calls its key so.
foreach (['posts', 'postmeta', 'comments', 'terms', 'term_taxonomy', 'users', 'usermeta', 'options'] as $table) {
    $columns = array_map(
        fn($column) => "`$column->Field`" . ($column->Key === 'PRI' ? ' AS id' : ''),
        $wpdb->get_results("SHOW COLUMNS FROM wp_$table"),
    );
    $wpdb->query("CREATE VIEW $table AS SELECT " . implode(', ', $columns) . " FROM wp_$table");
}
$wpdb->query('CREATE VIEW last_tag_links AS SELECT object_id AS id, term_taxonomy_id FROM wp_term_relationships WHERE term_taxonomy_id = 10');
