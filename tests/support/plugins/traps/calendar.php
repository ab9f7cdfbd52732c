<?php
// The Events Calendar: an API that clears what is not sent and respells the cost, a newer one that switches
// the map on, and meta that core has only under a block theme, and then for every post type.
const TRAP_EVENT_FLAGS = [
    'all_day' => '_EventAllDay',
    'featured' => '_tribe_featured',
    'show_map' => '_EventShowMap',
    'show_map_link' => '_EventShowMapLink',
    'hide_from_listings' => '_EventHideFromUpcoming',
];

function tribe_update_option($name, $value)
{
    update_option($name, $value);
}

function trap_cost_numbers($id)
{
    preg_match_all('/\d+(?:[.,]\d+)?/', get_post_meta($id, '_EventCost', true), $found);
    sort($found[0], SORT_NUMERIC);
    return $found[0];
}

function tribe_get_formatted_cost($id)
{
    $post = get_post($id);
    $symbol = $post->_EventCurrencySymbol ?: '$';
    $is_after = in_array($post->_EventCurrencyPosition, ['suffix', 'postfix']);
    $shown = array_map(fn ($number) => $is_after ? $number . $symbol : $symbol . $number, trap_cost_numbers($id));
    return implode(' – ', $shown) ?: $post->_EventCost;
}

function trap_event($id)
{
    $post = get_post($id);
    return array_map(fn ($key) => $post->$key === 'yes', TRAP_EVENT_FLAGS) + [
        'id' => $post->ID,
        'date' => $post->post_date,
        'url' => get_permalink($id),
        'start_date' => $post->_EventStartDate,
        'end_date' => $post->_EventEndDate,
        'timezone' => $post->_EventTimezone,
        'sticky' => false,
        'cost' => tribe_get_formatted_cost($id),
        'cost_details' => [
            'currency_symbol' => $post->_EventCurrencySymbol,
            'currency_position' => $post->_EventCurrencyPosition,
            'values' => trap_cost_numbers($id),
        ],
        'website' => $post->_EventURL,
        'venue' => $post->_EventVenueID ? ['id' => (int) $post->_EventVenueID, 'venue' => get_the_title($post->_EventVenueID)] : [],
    ];
}

function trap_save_event($id, $values, $meta)
{
    wp_update_post(['ID' => $id, 'post_status' => $values['status'] ?? 'publish']);
    $zone = $meta['_EventTimezone'] ?? $values['timezone'] ?? (get_post($id)->_EventTimezone ?: 'UTC');
    $cutoff = get_option('multiDayCutoff', '00:00');
    foreach (['start_date' => '_EventStartDate', 'end_date' => '_EventEndDate'] as $name => $key) {
        if (isset($values[$name])) {
            $day = substr($values[$name], 0, 10) . " $cutoff" . ($name === 'end_date' ? ' +1 day -1 second' : '');
            $moment = new DateTime(empty($values['all_day']) ? $values[$name] : $day, new DateTimeZone(str_replace('UTC+', '+', $zone)));
            $meta += [$key => $moment->format('Y-m-d H:i:s'), "{$key}UTC" => gmdate('Y-m-d H:i:s', $moment->getTimestamp())];
        }
    }
    $venue = $values['venue'] ?? $values['venues'][0] ?? null;
    foreach ($meta + ['_EventTimezone' => $zone] + ($venue ? ['_EventVenueID' => $venue] : []) as $key => $value) {
        update_post_meta($id, $key, $value);
    }
    return trap_event($id);
}

function trap_save_whole_event($id, $values)
{
    if (!empty($values['website']) && !filter_var($values['website'], FILTER_VALIDATE_URL)) {
        return new WP_Error('rest_invalid_param', 'Invalid parameter(s): website', ['status' => 400]);
    }
    $in_euro = preg_match('/^[\d.]+€(, [\d.]+€)*$/u', $values['cost'] ?? '');
    $meta = [
        '_EventCost' => $values['cost'] ?? '',
        '_EventCurrencySymbol' => $in_euro ? '€' : '',
        '_EventCurrencyPosition' => $in_euro ? 'postfix' : '',
        '_EventURL' => $values['website'] ?? '',
    ];
    foreach (TRAP_EVENT_FLAGS as $name => $key) {
        $meta[$key] = empty($values[$name]) ? '' : 'yes';
    }
    return trap_save_event($id, $values, $meta);
}

add_action('init', function () {
    foreach (['tribe_events', 'tribe_venue'] as $type) {
        register_post_type($type, ['public' => true, 'show_in_rest' => true, 'supports' => ['title', 'editor', 'custom-fields']]);
    }
    if (!wp_is_block_theme()) {
        return;
    }
    $open = ['show_in_rest' => true, 'auth_callback' => '__return_true'];
    foreach (['_EventCost', '_EventCurrencySymbol', '_EventCurrencyPosition', '_EventURL', '_VenuePhone'] as $key) {
        register_meta('post', $key, $open + ['single' => true, 'type' => 'string']);
    }
    register_meta('post', '_EventVenueID', $open + ['type' => 'number']);
    add_action('rest_after_insert_tribe_events', function ($post, $request) {
        isset($request['meta']['_EventCost']) || update_post_meta($post->ID, '_EventCost', implode(' – ', trap_cost_numbers($post->ID)));
    }, 10, 2);
});

add_action('wp_footer', fn () => print(get_post_meta(get_queried_object_id(), '_EventStartDate', true)));

add_action('rest_api_init', function () {
    $read = fn ($request) => get_post_status($request['id']) === 'trash' || (get_post($request['id'])->post_password && $request['context'] !== 'edit')
        ? new WP_Error('event-not-accessible', 'Not accessible.', ['status' => 403])
        : trap_event($request['id']);
    $create = fn ($request) => trap_save_whole_event(
        wp_insert_post(['post_type' => 'tribe_events', 'post_title' => $request['title']]),
        $request->get_json_params(),
    );
    $listed = fn ($request) => ['events' => array_values(array_filter(
        array_map('trap_event', get_posts(['post_type' => 'tribe_events', 'post_status' => 'any', 'include' => $request['include'], 'fields' => 'ids'])),
        fn ($event) => !$event['hide_from_listings'],
    ))];
    $find = function ($request) {
        $query = ['post_type' => 'tribe_events', 'post_status' => explode(',', $request['status'] ?? 'publish'), 'meta_query' => [
            'start' => ['key' => '_EventStartDate', 'compare' => '<', 'value' => $request['starts_before']],
            ['key' => '_EventEndDate', 'compare' => '>', 'value' => $request['ends_after']],
        ]];
        $found = new WP_Query($query + ['orderby' => 'start', 'order' => 'ASC', 'posts_per_page' => $request['per_page'], 'paged' => $request['page']]);
        return $found->posts || $request['page'] == 1
            ? new WP_REST_Response(array_map(fn ($post) => ['id' => $post->ID], $found->posts), 200, ['X-WP-Total' => $found->found_posts])
            : new WP_REST_Response(['code' => 'page_not_found', 'message' => 'Not found.'], 404);
    };
    $save_some = fn ($request) => trap_save_event($request['id'], ['all_day' => false] + $request->get_json_params(), array_filter([
        '_EventShowMap' => 'yes',
        '_EventShowMapLink' => 'yes',
        '_tribe_featured' => $request['featured'] ? 'yes' : '',
        '_EventTimezone' => get_post($request['id'])->_EventTimezone === 'UTC+2' ? 'Europe/Helsinki' : '',
    ]));
    foreach ([
        ['tribe/events/v1', 'GET', '', $listed],
        ['tribe/events/v1', 'POST', '', $create],
        ['tribe/events/v1', 'GET', '/(?P<id>\d+)', $read],
        ['tribe/events/v1', 'POST', '/(?P<id>\d+)', fn ($request) => trap_save_whole_event($request['id'], $request->get_json_params())],
        ['tec/v1', 'GET', '', $find],
        ['tec/v1', 'PUT', '/(?P<id>\d+)', $save_some],
    ] as [$namespace, $method, $route, $callback]) {
        register_rest_route($namespace, "events$route", [
            'methods' => $method,
            'callback' => $callback,
            'permission_callback' => fn ($request) => current_user_can('edit_posts') && ($namespace !== 'tec/v1' || $request->get_header('X-TEC-EEA')),
        ]);
    }
});
