<?php
// What a theme would do: print some custom fields on the page.
add_action('wp_footer', function () {
    foreach (['phone', 'chef'] as $name) {
        echo '<p>', esc_html(get_post_meta(get_queried_object_id(), $name, true)), '</p>';
    }
});
