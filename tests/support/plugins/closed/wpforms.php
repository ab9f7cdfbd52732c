<?php
// WPForms: a form is JSON in a post without a screen, beside its recipients and its add-ons' keys.
function wpforms_current_user_can($caps = [], $id = 0)
{
    return current_user_can('manage_options');
}

add_action('init', fn () => register_post_type('wpforms', ['capability_type' => 'wpforms_form', 'supports' => ['title', 'revisions']]));
add_shortcode('wpforms', function ($given) {
    $form = wp_unslash(json_decode(get_post($given['id'])->post_content, true));
    $input = fn ($field) => '<label>' . esc_html($field['label']) . '</label><div>' . ($field['description'] ?? '') . '</div>';
    return '<form>' . implode(array_map($input, $form['fields'])) . '<button>' . esc_html($form['settings']['submit_text']) . '</button></form>';
});
