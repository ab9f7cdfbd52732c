<?php
add_action('after_setup_theme', function () {
    add_theme_support('title-tag');
    add_theme_support('post-thumbnails');
    register_nav_menus(['primary' => 'Primary']);
});
add_action('widgets_init', fn () => register_sidebar(['id' => 'sidebar-1', 'name' => 'Sidebar']));
