<?php
// Elementor shows a picture by its id, whatever address is stored beside it.
add_filter('the_content', function ($content) {
    $elements = json_decode(get_post_meta(get_the_ID(), '_elementor_data', true), true);
    foreach ($elements[0]['elements'] ?? [] as $widget) {
        $image = $widget['settings']['image'] ?? [];
        $id = $image['id'] ?? $image['value']['src']['value']['id']['value'] ?? 0;
        $content .= $id ? wp_get_attachment_image($id, 'full') : '';
    }
    return $content;
}, 21);
