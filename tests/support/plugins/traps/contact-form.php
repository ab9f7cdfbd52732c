<?php
// Contact Form 7: a write stores nothing without context=save, and replaces a mail whole. The form reads as an object.
const TRAP_MAIL = ['active' => false, 'subject' => '', 'sender' => '', 'recipient' => '', 'body' => '',
    'additional_headers' => '', 'attachments' => '', 'use_html' => false, 'exclude_blank' => false];

function trap_form($id, $request = null) {
    $properties = [];
    foreach (['form', 'mail', 'mail_2', 'messages', 'additional_settings'] as $name) {
        $given = $request[$name] ?? null;
        $given = $given !== null && $name[1] === 'a' ? array_merge(TRAP_MAIL, $given, $name === 'mail' ? ['active' => true] : []) : $given;
        $given = $given !== null && $name === 'form' ? trim(current_user_can('unfiltered_html') ? $given : wp_kses_post($given)) : $given;
        $properties[$name] = $given ?? get_post_meta($id, "_$name", true);
    }
    $properties = apply_filters('wpcf7_contact_form_properties', $properties);
    $title = $request['title'] ?? get_post($id)->post_title;
    if (($request['context'] ?? '') === 'save') {
        wp_update_post(wp_slash(['ID' => $id, 'post_title' => $title]));
        foreach ($properties as $name => $value) {
            update_post_meta($id, "_$name", wp_slash($value));
        }
    }
    $texts = ['form' => ['content' => $properties['form']], 'additional_settings' => ['content' => $properties['additional_settings']]];
    return ['id' => $id, 'title' => $title, 'properties' => $texts + $properties];
}

add_action('init', function () {
    register_post_type('wpcf7_contact_form');
    add_shortcode('contact-form-7', fn ($given) => '<form class="wpcf7-form">' . preg_replace(
        ['/\[submit "(.*?)"\]/', '/\[\w+\*? ([\w-]+).*?\]/'],
        ['<input type="submit" value="$1">', '<input name="$1">'],
        get_post_meta($given['id'], '_form', true),
    ) . '</form>');
});

add_action('rest_api_init', function () {
    $route = fn ($path, $method, $right, $callback) => register_rest_route('contact-form-7/v1', "contact-forms$path", [
        'methods' => $method,
        'callback' => $callback,
        'permission_callback' => fn () => current_user_can($right),
    ]);
    $route('', 'GET', 'edit_posts', fn () => array_map(
        fn ($post) => ['id' => $post->ID, 'title' => $post->post_title, 'hash' => ''],
        get_posts(['post_type' => 'wpcf7_contact_form', 'numberposts' => -1]),
    ));
    $route('/(?P<id>\d+)', 'GET, POST', 'publish_pages', fn ($request) => get_post_type($request['id']) === 'wpcf7_contact_form'
        ? trap_form((int) $request['id'], $request)
        : new WP_Error('wpcf7_not_found', 'Not found', ['status' => 404]));
    $route('/(?P<id>\d+)/feedback', 'POST', 'exist', function ($request) {
        $form = trap_form((int) $request['id'])['properties'];
        foreach (array_filter([$form['mail'], $form['mail_2']], fn ($mail) => $mail['active']) as $mail) {
            $mail = preg_replace_callback('/\[([\w-]+)\]/', fn ($tag) => $_POST[$tag[1]] ?? $tag[0], $mail);
            wp_mail($mail['recipient'], $mail['subject'], $mail['body'], $mail['additional_headers']);
        }
        return ['status' => 'mail_sent', 'message' => $form['messages']['mail_sent_ok']];
    });
});
