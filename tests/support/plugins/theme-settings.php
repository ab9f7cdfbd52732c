<?php
// As Astra does: many settings for every type of post, most of which nobody ever sets.
add_action('init', function () {
    foreach (range(1, 20) as $number) {
        $default = $number % 2 ? ['default' => 'default'] : [];
        register_post_meta('', "theme-$number", ['type' => 'string', 'single' => true, 'show_in_rest' => true] + $default);
    }
});
