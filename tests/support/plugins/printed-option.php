<?php
// What a theme's header does: it prints a number from an option that no route offers.
add_action('wp_footer', function () {
    if ($number = get_option('header_phone')) {
        printf('<div>%s</div><a href="tel:%s">Ring us</a>', esc_html($number), '+49' . substr(preg_replace('/\D/', '', $number), 1));
    }
});
add_shortcode('fatal', fn () => is_singular() ? no_such_function() : '');
add_shortcode('notice', function () {
    ini_set('display_errors', '1');
    return (string) $undefined;
});
