<?php
// WooCommerce: prices only on its own routes, commas dropped, and values that follow from others.
add_action('init', function () {
    register_post_type('product', ['public' => true, 'show_in_rest' => true]);
    register_post_type('product_variation');
});

function trap_variations($id)
{
    return get_posts(['post_type' => 'product_variation', 'post_parent' => $id, 'numberposts' => -1, 'fields' => 'ids', 'orderby' => 'ID', 'order' => 'ASC']);
}

function trap_product($id)
{
    $meta = fn ($name) => get_post_meta($id, "_$name", true);
    return [
        'id' => $id,
        'type' => $meta('type') ?: 'simple',
        'attributes' => $meta('attributes') ?: [],
        'variations' => trap_variations($id),
        'description' => $meta('description'),
        'sku' => $meta('sku'),
        'regular_price' => $meta('regular_price'),
        'sale_price' => $meta('sale_price'),
        'manage_stock' => (bool) $meta('manage_stock'),
        'stock_quantity' => $meta('manage_stock') ? (int) $meta('stock_quantity') : null,
        'stock_status' => $meta('stock_status') ?: 'instock',
    ];
}

function trap_save_product($id, $values)
{
    $product = array_intersect_key($values, trap_product($id)) + trap_product($id);
    foreach (['regular_price', 'sale_price'] as $name) {
        $product[$name] = $product['type'] === 'variable' ? '' : preg_replace('/[^0-9.]/', '', $product[$name]);
    }
    if ((float) $product['sale_price'] >= (float) $product['regular_price']) {
        $product['sale_price'] = '';
    }
    if ($product['manage_stock']) {
        $product['stock_status'] = $product['stock_quantity'] > 0 ? 'instock' : 'outofstock';
    } else {
        $product['stock_quantity'] = '';
    }
    $product['price'] = $product['sale_price'] ?: $product['regular_price'];
    $product['stock'] = $product['stock_quantity'];
    foreach (array_diff_key($product, ['id' => 0, 'variations' => 0]) as $name => $value) {
        update_post_meta($id, "_$name", $value);
    }
    return trap_product($id);
}

add_action('wp_trash_post', fn ($id) => array_map('wp_trash_post', trap_variations($id)));
add_action('untrashed_post', fn ($id) => array_map('wp_untrash_post', get_posts(['post_type' => 'product_variation', 'post_parent' => $id, 'post_status' => 'trash', 'fields' => 'ids'])));
add_filter('wp_untrash_post_status', fn ($status, $id, $earlier) => str_starts_with(get_post_type($id), 'product') ? $earlier : $status, 10, 3);
add_filter('body_class', fn ($classes) => is_page(get_option('woocommerce_shop_page_id') ?: -1) ? [...$classes, 'woocommerce-shop'] : $classes);

add_action('wp_footer', function () {
    foreach (is_singular('product') ? [get_queried_object_id(), ...trap_variations(get_queried_object_id())] : [] as $id) {
        echo '<p>', get_post_meta($id, '_price', true), '</p>';
    }
});

add_action('rest_api_init', function () {
    $create = fn ($request, $type) => trap_save_product(
        wp_insert_post(['post_type' => $type, 'post_title' => $request['name'] ?? 'Variation', 'post_status' => 'publish', 'post_parent' => $request['parent']]),
        $request->get_json_params(),
    );
    $rendered = fn ($id) => ['description' => wpautop(trap_product($id)['description'])] + trap_product($id);
    foreach ([
        ['GET', 'data/currencies/current', fn () => ['code' => 'EUR', 'symbol' => '&euro;']],
        ['GET', 'products', fn ($request) => array_map('trap_product', get_posts(
            ['post_type' => 'product', 'include' => $request['include'], 'post_status' => $request['status'], 'fields' => 'ids'],
        ))],
        ['GET', 'products/(?P<id>\d+)', fn ($request) => trap_product((int) $request['id'])],
        ['GET', 'settings/(advanced|products)', fn () => array_map(
            fn ($id) => ['id' => $id, 'value' => (string) get_option($id)],
            ['woocommerce_shop_page_id', 'woocommerce_checkout_page_id'],
        )],
        ['POST', 'products', fn ($request) => $create($request, 'product')],
        ['POST', 'products/(?P<id>\d+)', fn ($request) => trap_save_product((int) $request['id'], $request->get_json_params())],
        ['GET', 'products/(?P<parent>\d+)/variations', fn ($request) => new WP_REST_Response(
            array_map($rendered, $request['page'] > 1 || $request['exclude'] ? [] : trap_variations($request['parent'])),
            200,
            ['X-WP-Total' => $request['exclude'] ? 0 : count(trap_variations($request['parent']))],
        )],
        ['POST', 'products/(?P<parent>\d+)/variations', fn ($request) => $create($request, 'product_variation')],
        ['POST', 'products/\d+/variations/batch', fn ($request) => [
            'update' => array_map(fn ($each) => trap_save_product($each['id'], $each), $request['update']),
        ]],
    ] as [$method, $route, $callback]) {
        register_rest_route('wc/v3', $route, [
            'methods' => $method,
            'callback' => $callback,
            'permission_callback' => fn () => current_user_can('manage_options'),
        ]);
    }
});
