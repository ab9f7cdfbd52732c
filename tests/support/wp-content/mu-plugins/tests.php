<?php
// What the tests need from the site.

// Shows whether a request has reached PHP.
if (PHP_SAPI !== 'cli') {
    file_put_contents(dirname(WP_CONTENT_DIR) . '/requests.log', '.', FILE_APPEND);
}

// Nothing may leave this machine.
add_filter('pre_wp_mail', fn ($_, $mail) => (bool) file_put_contents(WP_CONTENT_DIR . '/mail.log', json_encode($mail) . "\n", FILE_APPEND), 10, 2);
add_filter('pre_http_request', fn () => new WP_Error('offline', 'Offline'));
add_filter('pre_option_show_avatars', '__return_zero');
remove_action('admin_init', '_maybe_update_core');
remove_action('admin_init', '_maybe_update_plugins');
remove_action('admin_init', '_maybe_update_themes');

// Tests log in often, and their passwords are no secret.
add_filter('wp_hash_password_options', fn () => ['cost' => 4]);

add_action('init', function () {
    register_post_type('recipe', [
        'public' => true,
        'show_in_rest' => true,
        'rest_base' => 'recipes',
        'supports' => ['title', 'editor', 'custom-fields'],
    ]);
    register_post_meta('recipe', 'minutes', ['type' => 'integer', 'single' => true, 'show_in_rest' => true]);
});

add_action('rest_api_init', function () {
    // A field that takes a value and drops it, as Pods does until REST writing is on.
    register_rest_field('recipe', 'oven', ['get_callback' => fn () => 'hot', 'schema' => ['type' => 'string']]);
    // Another plugin's route that wants bearer tokens, and one that stands where the adapter's would.
    foreach (['jwt-auth/v1' => 'whoami', 'mcp' => 'some-server'] as $namespace => $route) {
        register_rest_route($namespace, $route, [
            'methods' => 'GET, POST',
            'permission_callback' => '__return_true',
            'callback' => fn ($request) => ['reached' => $namespace, 'header' => $request->get_header('authorization')],
        ]);
    }
});

// The other end of tests/support/gigabyte.py.
add_action('wp_loaded', function () {
    if (!isset($_GET['gigabyte'])) {
        return;
    }
    set_time_limit(0);
    wp_ob_end_flush_all();
    if ($_SERVER['REQUEST_METHOD'] === 'GET') {
        $chunk = str_repeat(pack('C*', ...range(0, 255)), 4096);
        for ($sent = 0; $sent < 1024; $sent++) {
            echo $chunk;
        }
    } else {
        $digest = hash_init('sha1');
        echo hash_update_stream($digest, fopen('php://input', 'rb')), ' ', hash_final($digest);
    }
    exit;
});
