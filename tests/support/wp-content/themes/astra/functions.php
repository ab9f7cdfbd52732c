<?php
// Astra: one option holds all settings, defaults are not stored, and a part shows only where the layout has it.
add_theme_support('title-tag');
add_option('astra-settings', ['theme-auto-version' => '4.13.1']);

final class Astra_Theme_Options
{
    public static function defaults()
    {
        return [
            'header-button1-text' => 'Button',
            'header-button1-link-option' => ['url' => 'https://www.wpastra.com', 'new_tab' => false, 'link_rel' => ''],
            'header-html-1' => 'Insert HTML text here.',
            'footer-copyright-editor' => 'Copyright [copyright] | Powered by Astra',
            'link-color' => 'var(--ast-global-color-0)',
            'header-desktop-items' => [],
            'footer-desktop-items' => [['copyright']],
        ];
    }
}
add_action('wp_head', fn () => printf('<style>a{color:%s}</style>', get_option('astra-settings')['link-color'] ?? 'blue'));

function trap_astra_part($area)
{
    $settings = get_option('astra-settings') + Astra_Theme_Options::defaults();
    $parts = [
        // Once more, for the menu on phones.
        'button-1' => sprintf('<a href="%1$s">%2$s</a></div><div><a href="%1$s">%2$s</a>', esc_url($settings['header-button1-link-option']['url']), esc_html($settings['header-button1-text'])),
        'html-1' => $settings["$area-html-1"] ?? '',
        'copyright' => $settings['footer-copyright-editor'],
    ];
    array_walk_recursive($settings["$area-desktop-items"], fn ($part) => print('<div>' . ($parts[$part] ?? '') . '</div>'));
}
