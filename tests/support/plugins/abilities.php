<?php
// One ability for each way in which WordPress's own routes carry a call.

add_action('wp_abilities_api_init', function () {
    $register = fn ($name, $run, $annotations = [], $input = [], $meta = ['mcp' => ['public' => true]], $can = 'read')
        => wp_register_ability($name, [
            'label' => $name,
            'description' => "Does $name.",
            'category' => 'site',
            'input_schema' => $input,
            'execute_callback' => $run,
            'permission_callback' => fn () => current_user_can($can),
            'meta' => $meta + ['show_in_rest' => true, 'annotations' => $annotations],
        ]);
    $object = fn ($properties) => ['type' => 'object', 'properties' => $properties];
    $read = ['readonly' => true];
    $fields = $object([
        'text' => ['type' => 'string'],
        'force' => ['type' => 'boolean'],
        'price' => ['type' => 'number', 'minimum' => 0, 'exclusiveMinimum' => true],
        'tags' => ['type' => 'array'],
        'rows' => ['type' => 'array', 'items' => $object(['id' => ['type' => 'integer']])],
    ]);

    $register('shop/hours', fn () => ['hours' => get_option('shop_hours', '8-18')], $read);
    $register('shop/echo', fn (array $input) => ['got' => $input], $read, $fields);
    $register('shop/purge', fn (array $input) => ['got' => $input], ['destructive' => true, 'idempotent' => true], $fields);
    $register('shop/double', fn ($number) => 2 * $number, $read, ['type' => 'integer']);
    $register('shop/set-hours', fn ($input) => update_option('shop_hours', $input['text']), [], $fields, can: 'manage_options');
    $register('shop/fail', fn () => new WP_Error('sold_out', 'Sold out.'));
    $register('shop/rest-only', fn () => true, $read, meta: []);
    $register('shop/not-for-mcp', fn () => true, $read, meta: ['public' => true, 'mcp' => ['public' => false]]);
    $register('shop/prompt', fn () => true, $read, meta: ['mcp' => ['public' => true, 'type' => 'prompt']]);
    foreach (range(1, 110) as $number) {
        $register("stock/item-$number", fn () => $number, $read);
    }
});
