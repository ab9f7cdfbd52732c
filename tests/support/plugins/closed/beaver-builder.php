<?php
// Beaver Builder: the page is serialized objects in meta, the editor opens a second copy, and the content is ignored.
final class FLBuilderUserAccess
{
    public static function current_user_can($key)
    {
        return current_user_can('edit_posts');
    }
}

final class FLBuilderModel
{
    public static function get_post_types()
    {
        return ['page', 'post'];
    }

    public static function delete_all_asset_cache($id)
    {
        @unlink(WP_CONTENT_DIR . "/uploads/bb-plugin/cache/$id-layout.css");
    }
}

add_filter('the_content', function ($content) {
    if (!get_post_meta(get_the_ID(), '_fl_builder_enabled', true)) {
        return $content;
    }
    wp_mkdir_p(WP_CONTENT_DIR . '/uploads/bb-plugin/cache');
    touch(WP_CONTENT_DIR . '/uploads/bb-plugin/cache/' . get_the_ID() . '-layout.css');
    $module = fn ($node) => '<div>' . ($node->settings->heading ?? $node->settings->text ?? '') . '</div>';
    return implode(array_map($module, get_post_meta(get_the_ID(), '_fl_builder_data', true)));
}, 20);
