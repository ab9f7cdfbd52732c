<?php
// WooCommerce: prices only on its own routes, commas dropped, and values that follow from others.
add_action('init', function () {
    register_post_type('product', ['public' => true, 'show_in_rest' => true]);
    register_post_type('product_variation');
    register_taxonomy('product_cat', 'product', ['hierarchical' => true, 'show_in_rest' => true]);
    foreach (['edit_products', 'edit_others_products', 'edit_shop_coupons'] as $right) {
        get_role('administrator')?->has_cap($right) === false && get_role('administrator')->add_cap($right);
    }
});

function trap_variations($id)
{
    return get_posts(['post_type' => 'product_variation', 'post_parent' => $id, 'post_status' => ['publish', 'private'], 'numberposts' => -1, 'fields' => 'ids', 'orderby' => 'ID', 'order' => 'ASC']);
}

function trap_product($id)
{
    $meta = fn ($name) => get_post_meta($id, "_$name", true);
    return [
        'id' => $id,
        'type' => get_post_type($id) === 'product_variation' ? 'variation' : ($meta('type') ?: 'simple'),
        'name' => get_post($id)->post_title,
        'status' => get_post_status($id),
        'permalink' => get_permalink($id),
        'parent_id' => get_post($id)->post_parent,
        'images' => $meta('images') ?: [],
        'date_on_sale_from' => $meta('date_on_sale_from') ?: null,
        'date_on_sale_to' => $meta('date_on_sale_to') ?: null,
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
    $now = current_time('Y-m-d\TH:i:s');
    $is_due = $product['date_on_sale_from'] <= $now && ($product['date_on_sale_to'] ?: $now) >= $now;
    $product['price'] = ($is_due ? $product['sale_price'] : '') ?: $product['regular_price'];
    // It fills in the settings that an attribute leaves out.
    $defaults = ['id' => 0] + ($product['type'] === 'variation' ? [] : ['position' => 0, 'visible' => false, 'variation' => false]);
    $product['attributes'] = array_map(fn ($each) => array_merge($defaults, $each), $product['attributes']) ?: '';
    $product['images'] = $product['images'] ?: '';
    isset($values['status']) && wp_update_post(['ID' => $id, 'post_status' => $values['status']]);
    isset($values['categories']) && wp_set_object_terms($id, array_column($values['categories'], 'id'), 'product_cat');
    $product['stock'] = $product['stock_quantity'];
    foreach (array_diff_key($product, array_flip(['id', 'variations', 'name', 'status', 'permalink', 'parent_id'])) as $name => $value) {
        update_post_meta($id, "_$name", $value);
    }
    return trap_product($id);
}

// A coupon is published at once, ignores a null, and gives an amount that was never set as 0.00.
const TRAP_COUPON = [
    'discount_type' => 'fixed_cart', 'amount' => '', 'minimum_amount' => '', 'maximum_amount' => '', 'date_expires' => null,
    'usage_limit' => null, 'usage_limit_per_user' => null, 'free_shipping' => false, 'individual_use' => false, 'exclude_sale_items' => false,
    'product_ids' => [], 'excluded_product_ids' => [], 'product_categories' => [], 'excluded_product_categories' => [], 'email_restrictions' => [],
];

function trap_coupon($id)
{
    $post = get_post($id);
    $coupon = ['id' => $id, 'code' => $post->post_title, 'description' => $post->post_excerpt, 'status' => $post->post_status, 'usage_count' => 0];
    $coupon += array_filter($post->_coupon ?: []) + TRAP_COUPON;
    foreach (['amount', 'minimum_amount', 'maximum_amount'] as $name) {
        $coupon[$name] = sprintf('%.2f', $coupon[$name]);
    }
    return $coupon;
}

function trap_save_coupon($id, $values)
{
    $values = array_filter($values, fn ($each) => $each !== null);
    $post = $values + ($id ? trap_coupon($id) : ['status' => 'publish', 'description' => '']);
    $post = ['post_type' => 'shop_coupon', 'post_title' => strtolower($post['code']), 'post_excerpt' => $post['description'], 'post_status' => $post['status']];
    $id = $id ? wp_update_post(['ID' => $id] + $post) : wp_insert_post($post);
    update_post_meta($id, '_coupon', array_merge(TRAP_COUPON, array_filter(array_intersect_key($values, TRAP_COUPON) + (get_post($id)->_coupon ?: []))));
    return trap_coupon($id);
}

function trap_shop_list($request, $item, $query)
{
    $found = new WP_Query($query + [
        'post__in' => wp_parse_id_list($request['include'] ?? []), 'post__not_in' => wp_parse_id_list($request['exclude'] ?? []),
        'post_status' => $request['status'], 's' => $request['search'] ?? '', 'fields' => 'ids', 'orderby' => 'ID', 'order' => $request['order'] ?? 'desc',
        'posts_per_page' => $request['per_page'] ?? 10, 'paged' => $request['page'] ?? 1, 'offset' => $request['offset'] ?: '',
    ]);
    return new WP_REST_Response(array_map($item, $found->posts), 200, ['X-WP-Total' => $found->found_posts]);
}

add_action('wp_trash_post', fn ($id) => array_map('wp_trash_post', trap_variations($id)));
add_action('untrashed_post', fn ($id) => array_map('wp_untrash_post', get_posts(['post_type' => 'product_variation', 'post_parent' => $id, 'post_status' => 'trash', 'fields' => 'ids'])));
add_filter('wp_untrash_post_status', fn ($status, $id, $earlier) => str_starts_with(get_post_type($id), 'product') ? $earlier : $status, 10, 3);
add_filter('body_class', fn ($classes) => is_page(get_option('woocommerce_shop_page_id') ?: -1) ? [...$classes, 'woocommerce-shop'] : $classes);

add_action('wp_footer', function () {
    foreach (is_singular('product') ? [get_queried_object_id(), ...trap_variations(get_queried_object_id())] : [] as $id) {
        $options = array_column(trap_product($id)['attributes'], 'option');
        echo get_post_status($id) === 'private' ? '' : '<p>' . get_post_meta($id, '_price', true) . '</p><p>' . implode('</p><p>', $options) . '</p>';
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
        ['GET', 'products', fn ($request) => trap_shop_list($request, 'trap_product', [
            'post_type' => 'product',
            'tax_query' => $request['category'] ? [['taxonomy' => 'product_cat', 'terms' => (int) $request['category']]] : [],
        ])],
        ['GET', 'products/(?P<id>\d+)', fn ($request) => str_starts_with(get_post_type($request['id']), 'product')
            ? trap_product((int) $request['id']) : new WP_Error('woocommerce_rest_product_invalid_id', 'Invalid ID.', ['status' => 404])],
        ['POST', 'products/\d+/variations/(?P<id>\d+)', fn ($request) => trap_save_product((int) $request['id'], $request->get_json_params())],
        ['DELETE', 'products/\d+/variations/(?P<id>\d+)', fn ($request) => ['id' => wp_trash_post($request['id'])->ID]],
        // The answer is the coupon from before.
        ['DELETE', 'coupons/(?P<id>\d+)', fn ($request) => [trap_coupon((int) $request['id']), wp_trash_post($request['id'])][0]],
        ['GET', 'coupons', fn ($request) => trap_shop_list($request, 'trap_coupon', ['post_type' => 'shop_coupon', 'title' => $request['code'] ?? ''])],
        ['GET', 'coupons/(?P<id>\d+)', fn ($request) => trap_coupon((int) $request['id'])],
        ['POST', 'coupons(?:/(?P<id>\d+))?', fn ($request) => trap_save_coupon((int) $request['id'], $request->get_json_params())],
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
