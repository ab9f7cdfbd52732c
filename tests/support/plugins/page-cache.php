<?php
// A page cache that never refreshes a page by itself. The file `cache-mode` says how it behaves:
// "closed" has no route that clears it, "open" has WP Super Cache's, "edge" ignores queries as a CDN may,
// and "proxy" does so without an Age header.
const PAGE_CACHE = WP_CONTENT_DIR . '/page-cache';
$mode = @file_get_contents(WP_CONTENT_DIR . '/cache-mode');
$path = strtok($_SERVER['REQUEST_URI'] ?? '', '?');

if ($mode && PHP_SAPI !== 'cli' && $_SERVER['REQUEST_METHOD'] === 'GET' && !isset($_GET['rest_route'])
    && !str_starts_with($path, '/wp-') && (!$_GET || in_array($mode, ['edge', 'proxy']))) {
    $file = PAGE_CACHE . '/' . md5($path);
    if ($copy = json_decode((string) @file_get_contents($file), true)) {
        http_response_code($copy['status']);
        $copy['location'] && header($copy['location'], true, $copy['status']);
        $mode === 'edge' && header('Age: ' . (int) (microtime(true) - $copy['at']));
        exit($copy['page']);
    }
    @mkdir(PAGE_CACHE);
    ob_start(function ($page) use ($file) {
        $location = current(preg_grep('/^Location:/i', headers_list()));
        $copy = ['status' => http_response_code(), 'location' => $location, 'at' => microtime(true), 'page' => $page];
        file_put_contents("$file." . getmypid(), json_encode($copy));
        rename("$file." . getmypid(), $file);
        return $page;
    });
}

$mode === 'open' && add_action('rest_api_init', fn () => register_rest_route('wp-super-cache/v1', 'cache', [
    'methods' => 'POST',
    'permission_callback' => fn () => current_user_can('manage_options'),
    'callback' => function ($request) {
        $pattern = $request['url'] ? md5(strstr($request['url'], '/')) : '*';
        array_map('unlink', glob(PAGE_CACHE . "/$pattern"));
        file_put_contents(WP_CONTENT_DIR . '/cleared', ($request['url'] ? strstr($request['url'], '/') : 'all') . "\n", FILE_APPEND);
        return ['Cache Cleared' => true];
    },
]));
