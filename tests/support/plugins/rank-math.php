<?php
// Rank Math: a route that only writes, and an ability that reads the texts with defaults and variables filled in.
const RANK_MATH_VERSION = '1.0.272';

function trap_seo($id) {
    $post = get_post($id);
    $defaults = ['title' => '%title% - %sitename%', 'description' => $post->post_excerpt ?: wp_strip_all_tags($post->post_content)];
    foreach ($defaults as $name => $default) {
        $text = get_post_meta($id, "rank_math_$name", true) ?: $default;
        $texts[$name] = strtr($text, ['%title%' => $post->post_title, '%sitename%' => get_option('blogname')]);
    }
    return $texts;
}

add_action('init', fn () => array_map(fn ($role) => get_role($role)?->add_cap('rank_math_onpage_general'), ['administrator', 'editor']));
add_filter('pre_get_document_title', fn () => is_singular() ? trap_seo(get_queried_object_id())['title'] : '');
add_action('wp_head', fn () => is_singular() && printf('<meta name="description" content="%s"/>', esc_attr(trap_seo(get_queried_object_id())['description'])));

add_action('wp_abilities_api_init', fn () => wp_register_ability('rank-math/get-post-seo-meta', [
    'label' => 'SEO',
    'description' => 'SEO',
    'category' => 'site',
    'input_schema' => ['type' => 'object'],
    'permission_callback' => fn () => current_user_can('rank_math_onpage_general'),
    'execute_callback' => fn ($input) => trap_seo($input['post_id']),
    'meta' => ['show_in_rest' => true, 'annotations' => ['readonly' => true]],
]));

add_action('rest_api_init', fn () => register_rest_route('rankmath/v1', 'updateMeta', [
    'methods' => 'POST',
    'permission_callback' => fn ($request) => current_user_can('edit_post', $request['objectID']),
    'callback' => function ($request) {
        foreach ($request['meta'] as $key => $text) {
            $text ? update_post_meta($request['objectID'], $key, wp_filter_nohtml_kses($text)) : delete_post_meta($request['objectID'], $key);
        }
        return ['slug' => true];
    },
]));
