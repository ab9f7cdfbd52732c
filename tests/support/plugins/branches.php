<?php
// A store locator with a REST route of its own, which ignores every parameter of a list.
const BLANK_BRANCH = ['name' => '', 'hours' => '', 'phone' => '', 'photo' => 0, 'service' => 'shop', 'delivery_fee' => ''];

function serve_branch(WP_REST_Request $request) {
    $all = get_option('branches', []);
    $id = (int) $request['id'];
    if (!$id && $request->get_method() === 'GET') {
        return array_values($all);
    }
    if ($id && !isset($all[$id])) {
        return new WP_Error('no_branch', 'There is no such branch.', ['status' => 404]);
    }
    $id = $id ?: max([0, ...array_keys($all)]) + 1;
    $given = array_intersect_key($request->get_json_params() ?? [], BLANK_BRANCH);
    $branch = $all[$id] = $given + ($all[$id] ?? ['id' => $id] + BLANK_BRANCH);
    if ($request->get_method() === 'DELETE') {
        unset($all[$id]);
    }
    if ($request->get_method() !== 'GET') {
        update_option('branches', $all);
    }
    return $branch;
}

add_action('rest_api_init', fn () => register_rest_route('branches/v1', '/branches(?:/(?P<id>\d+))?', [
    'methods' => 'GET,POST,DELETE',
    'callback' => 'serve_branch',
    'permission_callback' => fn () => current_user_can('edit_pages'),
]));

add_action('wp_footer', function () {
    foreach (get_option('branches', []) as $branch) {
        echo '<p>', esc_html("$branch[name]: $branch[phone], delivery $branch[delivery_fee]"), "</p>$branch[hours]";
    }
});
