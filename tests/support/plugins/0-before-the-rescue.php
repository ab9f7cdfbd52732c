<?php
// Stands in for WordPress.org, and lets a test kill PHP. Its name has it load before the companion's rescue.
namespace {
    defined('FS_METHOD') || define('FS_METHOD', 'direct');

    // WordPress's own check for updates gets what the test has put in offers.json, and may download from loopback.
    add_filter('pre_http_request', function ($offline, $request, $url) {
        $offers = json_decode((string) @file_get_contents(WP_CONTENT_DIR . '/offers.json'), true);
        $answer = fn ($body) => ['response' => ['code' => 200], 'body' => json_encode($body + ['translations' => [], 'no_update' => []])];
        if ($offers && preg_match('#^https?://api\.wordpress\.org/(plugins|themes)/update-check/#', $url, $asked)) {
            return $answer([$asked[1] => $offers[$asked[1]]]);
        }
        if (isset($offers['core']) && str_contains($url, 'api.wordpress.org/core/version-check/')) {
            return $answer(['offers' => [['response' => 'upgrade', 'current' => $offers['core'], 'version' => $offers['core']]]]);
        }
        return str_starts_with($url, 'http://127.0.0.1:') && str_contains($url, '/packages/') ? false : $offline;
    }, 11, 3);
    add_filter('http_allowed_safe_ports', fn ($ports, $host, $url) => [...$ports, parse_url($url, PHP_URL_PORT)], 10, 3);
}

namespace Lit_Companion {
    // PHP prefers this to its own function. The file `kill` has a pattern for the move at which this process ends itself.
    function rename($from, $to)
    {
        $die_at = function ($moment) use ($from, $to) {
            $pattern = @file_get_contents(WP_CONTENT_DIR . '/kill');
            if ($pattern && preg_match("#$pattern#", "$moment $from $to")) {
                unlink(WP_CONTENT_DIR . '/kill');
                posix_kill(getmypid(), 9);
            }
        };
        $die_at('before');
        $is_moved = \rename($from, $to);
        $die_at('after');
        return $is_moved;
    }
}
