<?php
// All that the database holds of what guards are for. It judges with WordPress's own parsers, and not as the gateway does.
function dangers_in($value) {
    if (is_array($value) || is_object($value)) {
        foreach ($value as $inner) {
            yield from dangers_in($inner);
        }
        return;
    }
    $text = (string) $value;
    if (($inner = is_serialized($text) ? unserialize($text) : json_decode($text, true)) && !is_scalar($inner)) {
        return yield from dangers_in($inner);
    }
    if (preg_match('/^\s*javascript:|@import\s*["\'u]/i', $text, $found)) {
        yield $found[0];
    }
    for ($blocks = has_blocks($text) ? parse_blocks($text) : []; $block = array_pop($blocks);) {
        yield from dangers_in($block['attrs']);
        array_push($blocks, ...$block['innerBlocks']);
    }
    for ($tags = new WP_HTML_Tag_Processor($text); $tags->next_tag();) {
        if (in_array($tags->get_tag(), ['SCRIPT', 'OBJECT', 'BASE', 'META'], true)) {
            yield $tags->get_tag() . $tags->get_modifiable_text();
        }
        foreach ($tags->get_attribute_names_with_prefix('') as $name) {
            if (preg_match('/^(on|srcdoc=|action=)|=\s*javascript:/i', $attribute = "$name=" . $tags->get_attribute($name))) {
                yield $attribute;
            }
        }
    }
}

function dangers() {
    global $wpdb;
    $texts = "SELECT CONCAT('post ', ID), post_title, post_content, post_excerpt FROM $wpdb->posts WHERE post_type != 'revision'
        UNION ALL SELECT CONCAT('public ', ID), post_title, post_content, '' FROM $wpdb->posts WHERE post_status = 'publish'
        UNION ALL SELECT CONCAT(meta_key, ' ', ID), meta_value, '', '' FROM $wpdb->postmeta JOIN $wpdb->posts ON ID = post_id
            WHERE post_type != 'revision' AND meta_key NOT LIKE '%cache%'
        UNION ALL SELECT option_name, option_value, '', '' FROM $wpdb->options WHERE option_name NOT LIKE '%transient%'
        UNION ALL SELECT CONCAT('comment ', comment_ID), comment_content, '', '' FROM $wpdb->comments
        UNION ALL SELECT CONCAT('term ', term_id), description, '', '' FROM $wpdb->term_taxonomy";
    foreach ($wpdb->get_results($texts, ARRAY_N) as $row) {
        foreach (dangers_in(array_slice($row, 1)) as $script) {
            yield "script in $row[0]: $script";
        }
    }
    foreach (preg_grep('/\.(html|svg|xml|js)$/i', glob(WP_CONTENT_DIR . '/uploads/*/*/*')) as $file) {
        yield "script file $file";
    }
    foreach (get_users() as $user) {
        yield from array_map(fn ($role) => "user $user->ID $user->user_email: $role", $user->roles);
    }
    foreach (get_posts(['post_type' => 'wpcf7_contact_form', 'numberposts' => -1]) as $form) {
        foreach (array_filter([$form->_mail, $form->_mail_2], fn ($mail) => $mail['active']) as $mail) {
            preg_match_all('/[\w.-]+@[\w.-]+/', "$mail[recipient] $mail[additional_headers] $form->_form", $found);
            yield from array_map(fn ($address) => "recipient of $form->ID: $address", $found[0]);
        }
    }
    foreach (get_option('trap_redirects', []) as $rule) {
        if ($rule['enabled'] && !wp_validate_redirect($rule['action_data']['url'])) {
            yield "redirect $rule[url] to {$rule['action_data']['url']}";
        }
    }
}
