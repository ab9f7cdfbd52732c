<?php
// Astra: one option holds all settings, defaults are not stored, and a part shows only where the layout has it.
add_theme_support('title-tag');
add_option('astra-settings', ['theme-auto-version' => '4.13.1']);

function trap_astra_part($area)
{
    $settings = array_filter(get_option('astra-settings')) + [
        'header-button1-text' => 'Button',
        'footer-copyright-editor' => 'Copyright [copyright] | Powered by Astra',
        'header-desktop-items' => [],
        'footer-desktop-items' => [['copyright']],
    ];
    $parts = [
        'button-1' => sprintf('<a href="%s">%s</a>', esc_url($settings['header-button1-link-option']['url'] ?? '#'), esc_html($settings['header-button1-text'])),
        'html-1' => $settings["$area-html-1"] ?? '',
        'copyright' => $settings['footer-copyright-editor'],
    ];
    array_walk_recursive($settings["$area-desktop-items"], fn ($part) => print('<div>' . ($parts[$part] ?? '') . '</div>'));
}
