<?php
// What a site with the companion may hold: ACF groups closed to REST, additions to the allow lists, and a class with code.
add_action('init', function () {
    $field = fn ($name, $type, $more = []) => ['key' => "field_$name", 'name' => $name, 'label' => ucfirst($name), 'type' => $type] + $more;
    $rule = fn ($param, $value) => ['param' => $param, 'operator' => '==', 'value' => $value];
    if (!function_exists('acf_add_local_field_group')) {
        return;
    }
    acf_add_local_field_group(['key' => 'group_closed', 'title' => 'Closed', 'location' => [[$rule('post_type', 'post')]], 'fields' => [
        $field('hotline', 'text'),
        $field('inbox', 'email'),
        $field('door', 'password'),
        $field('margin', 'text'),
        $field('flavour', 'select', ['choices' => ['rye' => 'Rye']]),
        $field('visit', 'group', ['sub_fields' => [$field('hours', 'textarea')]]),
    ]]);
    $admins = [[$rule('post_type', 'post'), $rule('current_user_role', 'administrator')]];
    acf_add_local_field_group(['key' => 'group_admins', 'title' => 'Admins', 'location' => $admins, 'fields' => [$field('salary', 'text')]]);
});
add_filter('acf/prepare_field', fn ($field) => $field && $field['key'] === 'field_margin' && !current_user_can('manage_options') ? false : $field);
add_action('wp_footer', fn () => print('<p>' . esc_html(get_post_meta(get_queried_object_id(), 'hotline', true)) . '</p>'));

add_filter('lit_companion_options', fn ($names) => [...$names, 'shop_details']);
add_filter('lit_companion_meta', fn ($keys, $post) => $post->post_type === 'post' && metadata_exists('post', $post->ID, '_shop_details') ? ['_shop_details'] : $keys, 10, 2);

// It keeps data in the content of a type that has no editor.
add_action('init', fn () => register_post_type('ledger', ['show_ui' => true, 'show_in_rest' => true, 'supports' => ['title']]));

// Elementor closes its templates at their route, though editors may edit them.
if (file_exists(__DIR__ . '/elementor.php')) {
    add_action('init', fn () => register_post_type('elementor_library', ['show_ui' => true, 'show_in_rest' => true]));
    add_filter('rest_pre_dispatch', fn ($result, $server, $request) => str_starts_with($request->get_route(), '/wp/v2/elementor_library') && !current_user_can('manage_options')
        ? new WP_Error('rest_forbidden', 'Administrators only.', ['status' => 403])
        : $result, 10, 3);
}

final class Sleeper
{
    public function __wakeup()
    {
        touch(WP_CONTENT_DIR . '/woken');
    }
}

// A site can have its plugins filter everybody's markup, and any plugin can drop a write and claim success.
foreach (['fl_user_has_unfiltered_html', 'acf/allow_unfiltered_html'] as $hook) {
    add_filter($hook, fn ($may) => $may && !get_option('filters_everybody'));
}
add_filter('update_post_metadata', fn ($done, $id, $key, $value) => $value === 'vetoed' ? true : $done, 10, 4);
add_filter('pre_update_option_shop_details', fn ($value, $old) => $value === 'vetoed' ? $old : $value, 10, 2);

// A slow save, so that simultaneous writers meet.
add_action('pre_post_update', fn ($id) => get_post_meta($id, 'slow', true) && usleep(400000));

// Page caches that are called by a function and by an action, and one that has changed its function.
if (get_option('with_page_caches')) {
    function rocket_clean_post($id)
    {
        update_option('purged', [...get_option('purged', []), "rocket $id"]);
    }
    function rocket_clean_domain()
    {
        update_option('purged', [...get_option('purged', []), 'rocket']);
    }
    function w3tc_flush_posts($newly_required)
    {
    }
    add_action('rt_nginx_helper_purge_all', fn () => update_option('purged', [...get_option('purged', []), 'nginx']));
}
