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
