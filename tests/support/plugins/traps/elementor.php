<?php
// Elementor: the page is JSON in meta, its HTML is cached, and only an administrator can clear that.
// Any rendering writes the page's style sheet, and clearing the cache deletes them all.
const ELEMENTOR_VERSION = '4.2.3';
const TRAP_STYLES = WP_CONTENT_DIR . '/uploads/elementor/css';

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

add_action('_wp_put_post_revision', function ($revision, $id) {
    foreach (['_elementor_edit_mode', '_elementor_data'] as $key) {
        update_metadata('post', $revision, $key, wp_slash(get_post_meta($id, $key, true)));
    }
}, 10, 2);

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
    if (get_post_meta($id, '_elementor_edit_mode', true) !== 'builder' || !$elements || doing_filter('get_the_excerpt')) {
        return $content;
    }
    if (add_post_meta($id, '_elementor_element_cache', wp_slash(trap_widget_texts($elements)), true)) {
        do_action('trap_first_rendering');
        wp_mkdir_p(TRAP_STYLES);
        file_put_contents(TRAP_STYLES . "/post-$id.css", 'div { color: red }');
    }
    $styles = content_url("uploads/elementor/css/post-$id.css");
    return "<link rel='stylesheet' href='$styles'>" . get_post_meta($id, '_elementor_element_cache', true);
}, 20);

add_action('rest_api_init', fn () => register_rest_route('elementor/v1', 'cache', [
    'methods' => 'DELETE',
    'permission_callback' => fn () => current_user_can('manage_options'),
    'callback' => function () {
        delete_post_meta_by_key('_elementor_element_cache');
        array_map('unlink', glob(TRAP_STYLES . '/*'));
        do_action('elementor/core/files/clear_cache');
    },
]));
