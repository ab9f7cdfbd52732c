<?php
// What a theme would do: print some custom fields on the page.
add_action('wp_footer', function () {
    foreach (['phone', 'chef'] as $name) {
        echo '<p>', esc_html(get_post_meta(get_queried_object_id(), $name, true)), '</p>';
    }
});

// Where Events Calendar Pro keeps the rules of a series.
add_action('init', fn () => register_post_meta('tribe_events', '_tribe_blocks_recurrence_rules', [
    'single' => true,
    'type' => 'string',
    'show_in_rest' => true,
]));

// Settings that a test switches by an option.
add_filter('acf/settings/rest_api_format', fn ($format) => get_option('acf_rest_format', $format));
add_action('init', function () {
    foreach (get_option('yoast_meta_on_pages') ? ['_yoast_wpseo_title', '_yoast_wpseo_metadesc'] : [] as $key) {
        register_post_meta('page', $key, ['single' => true, 'type' => 'string', 'show_in_rest' => true, 'auth_callback' => '__return_true']);
    }
    if (get_option('computed_key')) {
        register_rest_field('page', 'reading_time', ['get_callback' => fn () => '3 min']);
    }
    // As with a German language pack.
    if (get_option('german_numbers')) {
        $GLOBALS['wp_locale']->number_format = ['thousands_sep' => '.', 'decimal_point' => ','];
        add_filter('rest_pre_get_setting', fn ($value, $name) => $name === 'language' ? 'de_DE_formal' : $value, 10, 2);
    }
});
add_shortcode('year', fn () => '2031');

// What a test cannot see afterwards.
add_action('elementor/core/files/clear_cache', fn () => update_option('times_cleared', get_option('times_cleared', 0) + 1));
foreach (['added_post_meta', 'updated_post_meta'] as $hook) {
    add_action($hook, fn ($meta, $id, $key, $value) => str_starts_with($key, 'cost') && add_post_meta($id, '_pods_ever_stored', $value), 10, 4);
}
