<?php
// Pods: fields without a schema, related items whole, null ignored, and the thousands separator dropped.
const TRAP_PODS = [
    'chef' => ['type' => 'text'],
    'cost' => ['type' => 'currency', 'currency_format' => '9,999.99', 'currency_decimals' => 2, 'separators' => [',', '.']],
    'cost_de' => ['type' => 'currency', 'currency_format' => '9.999,99', 'separators' => ['.', ',']],
    'cost_local' => ['type' => 'currency', 'currency_format' => 'i18n'],
    'since' => ['type' => 'date'],
    'course' => ['type' => 'pick', 'pick_object' => 'custom-simple', 'pick_custom' => "soup|Soup\nmain|Main"],
    'menu' => ['type' => 'pick', 'pick_object' => 'post_type'],
];

add_action('init', fn () => register_post_type('dish', ['public' => true, 'show_in_rest' => true]));

add_action('rest_api_init', function () {
    foreach (TRAP_PODS as $name => $field) {
        register_rest_field('dish', $name, ['get_callback' => function ($post) use ($name) {
            $value = get_post_meta($post['id'], $name, true);
            return match ($name) {
                'menu' => $value ? [get_post($value, ARRAY_A)] : false,
                'course' => $value ? [$value] : '',
                default => $value,
            };
        }]);
    }
    register_rest_route('pods/v1', 'pods/(?P<name>\w+)', [
        'permission_callback' => fn () => current_user_can('manage_options'),
        'callback' => fn ($request) => $request['name'] !== 'dish'
            ? new WP_Error('rest-object-not-found', 'Pod not found.')
            : ['pod' => ['fields' => array_map(fn ($name) => ['name' => $name] + TRAP_PODS[$name], array_keys(TRAP_PODS))]],
    ]);
});

add_action('rest_insert_dish', function ($post, $request) {
    foreach (TRAP_PODS as $name => $field) {
        if (!isset($request[$name])) {
            continue;
        }
        $value = current((array) $request[$name]);
        if ($value !== '' && $field['type'] === 'currency') {
            $local = array_map(fn ($key) => $GLOBALS['wp_locale']->number_format[$key], ['thousands_sep', 'decimal_point']);
            $value = number_format((float) str_replace($field['separators'] ?? $local, ['', '.'], $value), 2, '.', '');
        }
        update_post_meta($post->ID, $name, $value === '' && $name === 'since' ? '0000-00-00' : wp_slash($value));
    }
}, 10, 2);
