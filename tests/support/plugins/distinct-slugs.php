<?php
// For a site that many tests share. A page hides a post of the same slug, whichever test made it.
add_filter('wp_unique_post_slug', function ($slug, $id, $status, $type) {
    global $wpdb;
    $other = ['post' => 'page', 'page' => 'post'][$type] ?? '';
    $query = $wpdb->prepare("SELECT ID FROM $wpdb->posts WHERE post_name = %s AND post_type = %s", $slug, $other);
    return $wpdb->get_var($query) ? "$slug-" . bin2hex(random_bytes(3)) : $slug;
}, 10, 4);
