<?php
// A site that pages, caps and fails as the option `odd` says.

function odd($name) {
    return defined('REST_REQUEST') ? get_option('odd', [])[$name] ?? null : null;
}

// As themes do, for every query and not only the main one.
add_action('pre_get_posts', function ($query) {
    foreach (odd('posts') ?? [] as $name => $value) {
        $query->set($name, $value);
    }
});
add_filter('get_terms_args', function ($args) {
    return odd('cap') && $args['number'] ? ['number' => min($args['number'], odd('cap'))] + $args : $args;
});
add_filter('rest_comment_query', fn ($args) => odd('cap') ? ['number' => odd('cap')] + $args : $args);

// Posts that are counted and then withheld.
add_filter('map_meta_cap', function ($needed, $capability, $user, $args) {
    return $capability === 'edit_post' && in_array($args[0] ?? 0, odd('closed') ?? []) ? ['do_not_allow'] : $needed;
}, 10, 4);

function odd_failure($how) {
    match ($how) {
        'fatal' => odd_missing_function(),
        'redirect' => wp_redirect('/members/') && exit,
        'die' => wp_die('No.'),
        'exit' => exit,
    };
}
add_shortcode('fails', fn ($settings) => odd_failure($settings[0]));
// Posts that fail however they are read.
add_filter('rest_prepare_post', function ($response, $post, $request) {
    if (($how = odd('broken')[$post->ID] ?? null) && $request['_fields'] !== 'id') {
        odd_failure($how);
    }
    return $response;
}, 10, 3);

// A status that visitors see, and that `status=any` leaves out.
add_action('init', fn () => register_post_status('archived', ['public' => true, 'exclude_from_search' => true]));

// Before the nth list of posts, one is trashed or the request fails.
add_filter('rest_post_query', function ($args) {
    global $wpdb;
    if (odd('trash') || odd('hiccup')) {
        $wpdb->query("UPDATE $wpdb->options SET option_value = LAST_INSERT_ID(option_value + 1) WHERE option_name = 'odd_lists'");
        $number = (int) $wpdb->get_var('SELECT LAST_INSERT_ID()');
        if ($post = odd('trash')[$number] ?? null) {
            $wpdb->update($wpdb->posts, ['post_status' => 'trash'], ['ID' => $post]);
        }
        if ($number === odd('hiccup')) {
            status_header(502);
            exit;
        }
    }
    return $args;
});

// An old site, whose pages are sent in Latin-1.
add_action('template_redirect', function () {
    if (get_option('odd', [])['latin'] ?? false) {
        header('Content-Type: text/html; charset=ISO-8859-1');
        ob_start(fn ($page) => iconv('UTF-8', 'Windows-1252//IGNORE', $page));
    }
});
