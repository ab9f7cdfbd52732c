<?php
// Polylang: the language shows only in addresses, and a term of another language is copied into the post's.
function pll_set_post_language($id, $language)
{
    update_post_meta($id, '_language', $language);
}

function pll_get_post_language($id)
{
    return get_post_meta($id, '_language', true) ?: 'en';
}

function pll_save_post_translations($ids)
{
    $others = array_diff_key(array_diff(get_option('trap_translations', []), $ids), array_flip($ids));
    update_option('trap_translations', (count($ids) > 1 ? [$ids['en'] => $ids['de']] : []) + $others);
}

function pll_get_post_translations($id)
{
    foreach (get_option('trap_translations', []) as $en => $de) {
        if ($id === $en || $id === $de) {
            return compact('en', 'de');
        }
    }
    return [pll_get_post_language($id) => $id];
}

function pll_languages_list()
{
    return ['en', 'de'];
}

function pll_get_term_language($id)
{
    return get_term_meta($id, '_language', true) ?: 'en';
}

add_filter('post_link', fn ($link, $post) => $post->_language === 'de' ? add_query_arg('lang', 'de', $link) : $link, 10, 2);

add_action('created_term', fn ($id) => update_term_meta($id, '_language', $GLOBALS['trap_language'] ?? 'en'));
add_filter('rest_pre_dispatch', function ($result, $server, $request) {
    $GLOBALS['trap_language'] = $request['lang'];
    return $result;
}, 10, 3);

// The same name in another language needs a slug of its own.
add_filter('rest_request_before_callbacks', function ($result, $handler, $request) {
    $same = $request->get_route() === '/wp/v2/tags' && !$request['slug'] ? term_exists($request['name'] ?? '', 'post_tag') : null;
    return $same ? new WP_Error('term_exists', 'It exists.', ['status' => 400]) : $result;
}, 10, 3);

add_filter('rest_post_tag_query', fn ($query, $request) => $request['lang']
    ? ['meta_key' => '_language', 'meta_value' => $request['lang']] + $query
    : $query, 10, 2);

add_action('rest_after_insert_post', function ($post, $request, $is_new) {
    if ($is_new && $request['lang']) {
        pll_set_post_language($post->ID, $request['lang']);
    }
    $language = $GLOBALS['trap_language'] = $post->_language ?: 'en';
    $own = fn ($tag) => pll_get_term_language($tag->term_id) === $language
        ? $tag->term_id
        : wp_insert_term($tag->name, 'post_tag', ['slug' => uniqid()])['term_id'];
    wp_set_post_tags($post->ID, array_map($own, wp_get_post_tags($post->ID)));
}, 10, 3);

add_action('rest_api_init', fn () => register_rest_route('pll/v1', 'languages', [
    'permission_callback' => '__return_true',
    'callback' => fn () => [
        ['slug' => 'en', 'w3c' => 'en-US', 'is_default' => true, 'search_url' => home_url('/')],
        [
            'slug' => 'de',
            'w3c' => 'de-DE',
            'is_default' => false,
            'search_url' => home_url('/de/'),
            'page_on_front' => get_option('trap_translations')[get_option('page_on_front')] ?? 0,
        ],
    ],
]));

add_action('rest_api_init', fn () => register_rest_route('pll/v1', 'settings', [
    'permission_callback' => fn () => current_user_can('manage_options'),
    'callback' => fn () => get_option('polylang', ['sync' => []]),
]));
