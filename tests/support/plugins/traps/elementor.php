<?php
// Elementor: the page is JSON in meta, its HTML is cached, and only an administrator can clear that.
add_action('init', function () {
    foreach (['_elementor_edit_mode', '_elementor_template_type', '_elementor_data'] as $key) {
        register_meta('post', $key, [
            'single' => true,
            'type' => 'string',
            'show_in_rest' => true,
            'auth_callback' => fn ($allowed, $key, $id) => current_user_can('edit_post', $id),
        ]);
    }
});

function trap_widget_texts($settings)
{
    $html = '';
    array_walk_recursive($settings, function ($value, $key) use (&$html) {
        $html .= in_array($key, ['title', 'editor', 'text', 'html', 'value'], true) ? "<div>$value</div>" : '';
    });
    return $html;
}

add_filter('the_content', function ($content) {
    $id = get_the_ID();
    $elements = json_decode(get_post_meta($id, '_elementor_data', true), true);
    if (get_post_meta($id, '_elementor_edit_mode', true) !== 'builder' || !$elements) {
        return $content;
    }
    add_post_meta($id, '_elementor_element_cache', wp_slash(trap_widget_texts($elements)), true);
    return get_post_meta($id, '_elementor_element_cache', true);
}, 20);

add_action('rest_api_init', fn () => register_rest_route('elementor/v1', 'cache', [
    'methods' => 'DELETE',
    'permission_callback' => fn () => current_user_can('manage_options'),
    'callback' => function () {
        delete_post_meta_by_key('_elementor_element_cache');
    },
]));
