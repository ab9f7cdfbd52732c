<?php
// Redirection: lists in an envelope with pages from 0, no route for one rule, and an update that resets what it leaves out.
function trap_redirects($request) {
    $filter = $request['filterBy'] ?? [];
    $rules = array_filter(get_option('trap_redirects', []), fn ($rule) => $rule['id'] == ($filter['id'] ?? $rule['id'])
        && stripos($rule['url'], $filter['url'] ?? '') !== false);
    $size = $request['per_page'] ?? 25;
    $rules = $request['direction'] === 'asc' ? $rules : array_reverse($rules);
    return ['items' => array_values(array_slice($rules, $request['page'] * $size, $size)), 'total' => count($rules)];
}

function trap_save_redirect($id, $request, $enabled) {
    $rules = get_option('trap_redirects', []);
    $usual = ['title' => '', 'regex' => false, 'match_data' => null, 'position' => 0, 'action_code' => 301, 'action_data' => null];
    $given = array_intersect_key($request->get_params(), $usual + ['match_type' => 0, 'action_type' => 0, 'group_id' => 0]);
    $rules[$id] = ['id' => $id, 'url' => rawurldecode($request['url']), 'enabled' => $enabled] + $given + $usual;
    update_option('trap_redirects', $rules);
    return $rules[$id];
}

add_action('rest_api_init', function () {
    $route = fn ($path, $method, $callback) => register_rest_route('redirection/v1', $path, [
        'methods' => $method,
        'callback' => $callback,
        'permission_callback' => fn () => current_user_can('manage_options'),
    ]);
    $route('group', 'GET', fn () => ['items' => [['id' => 1, 'module_id' => 1, 'enabled' => true]]]);
    $route('redirect', 'GET', 'trap_redirects');
    $route('redirect', 'POST', function ($request) {
        update_option('trap_last_redirect', $id = get_option('trap_last_redirect', 0) + 1);
        trap_save_redirect($id, $request, $request['enabled'] !== false);
        return trap_redirects($request);
    });
    $route('redirect/(?P<id>\d+)', 'POST', fn ($request) => [
        'item' => trap_save_redirect((int) $request['id'], $request, get_option('trap_redirects')[$request['id']]['enabled']),
    ]);
    $route('bulk/redirect/(?P<bulk>\w+)', 'POST', function ($request) {
        $rules = get_option('trap_redirects');
        foreach ($request['items'] as $id) {
            $rules[$id]['enabled'] = $request['bulk'] === 'enable';
        }
        update_option('trap_redirects', $request['bulk'] === 'delete' ? array_diff_key($rules, array_flip($request['items'])) : $rules);
        return trap_redirects($request);
    });
});

add_action('init', function () {
    foreach (get_option('trap_redirects', []) as $rule) {
        if ($rule['enabled'] && rtrim($rule['url'], '/') === rtrim(rawurldecode($_SERVER['REQUEST_URI'] ?? '-'), '/')) {
            wp_redirect($rule['action_data']['url'], $rule['action_code']);
            exit;
        }
    }
});
