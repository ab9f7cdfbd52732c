<?php
// Yoast: meta on posts only, a bulk editor for administrators without a filter by id, and a computed head.
const WPSEO_VERSION = '28.3';

add_action('init', function () {
    foreach (['_yoast_wpseo_title', '_yoast_wpseo_metadesc'] as $key) {
        register_post_meta('post', $key, ['single' => true, 'type' => 'string', 'show_in_rest' => true, 'auth_callback' => '__return_true']);
    }
    get_role('administrator')?->has_cap('wpseo_manage_options') === false && get_role('administrator')->add_cap('wpseo_manage_options');
});

add_filter('pre_get_document_title', fn () => str_replace('%%sep%%', '-', get_post_meta(get_queried_object_id(), '_yoast_wpseo_title', true)));
add_action('wp_head', fn () => printf(
    '<meta name="description" content="%s" />',
    esc_attr(get_post_meta(get_queried_object_id(), '_yoast_wpseo_metadesc', true)),
));

add_action('rest_api_init', function () {
    register_rest_field(['post', 'page', 'dish'], 'yoast_head', ['get_callback' => fn () => str_repeat(microtime(), 200)]);
    $allowed = ['permission_callback' => fn () => current_user_can('wpseo_manage_options')];
    $keys = ['seo_title' => '_yoast_wpseo_title', 'meta_description' => '_yoast_wpseo_metadesc'];
    register_rest_route('yoast/v1', 'bulk_editor/posts', $allowed + ['callback' => function ($request) use ($keys) {
        $found = new WP_Query([
            'post_type' => $request['content_type'],
            'post_status' => ['publish', 'draft', 'pending', 'future'],
            's' => $request['search'],
            'posts_per_page' => min($request['per_page'], 100),
            'paged' => $request['page'],
            'orderby' => 'ID',
        ]);
        $row = fn ($post) => ['id' => $post->ID, 'editable' => true] + array_map(fn ($key) => get_post_meta($post->ID, $key, true), $keys);
        return ['posts' => array_map($row, $found->posts), 'total_pages' => (int) $found->max_num_pages];
    }]);
    register_rest_route('yoast/v1', 'bulk_editor/update_search', $allowed + ['methods' => 'POST', 'callback' => function ($request) use ($keys) {
        foreach ($request['items'] as $item) {
            foreach (array_intersect_key($keys, $item) as $name => $key) {
                update_post_meta($item['id'], $key, wp_slash($item[$name]));
            }
        }
        return ['results' => array_map(fn ($item) => ['id' => $item['id'], 'success' => true], $request['items'])];
    }]);
});
