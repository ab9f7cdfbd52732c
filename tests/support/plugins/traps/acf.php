<?php
// ACF: it reads empty values that its own schema refuses, demands required fields, and strips backslashes.
// A site may have it format values, and a relationship or a picture also changes the item that it names.
add_action('rest_api_init', function () {
    $text = ['type' => ['string', 'null']];
    $number = ['type' => ['number', 'null']];
    $fields = [
        'owner' => $text + ['required' => true],
        'phone' => $text,
        'seats' => $number,
        'size' => ['type' => ['string', 'array', 'null'], 'items' => ['type' => 'string', 'enum' => ['s', 'l']], 'maxItems' => 1],
        'colour' => $text + ['enum' => ['red']],
        'photo' => ['type' => ['integer', 'null']],
        'mail' => $text + ['format' => 'email'],
        'since' => $text + ['description' => 'A `Ymd` formatted date string.'],
        'lead' => $text,
        'lead_source' => $text,
        'related' => ['type' => ['integer', 'array', 'null'], 'items' => ['type' => 'integer']],
        'topics' => ['type' => ['integer', 'array', 'null'], 'items' => ['type' => 'integer']],
        'box' => ['type' => ['object', 'null'], 'properties' => ['width' => $number, 'label' => $text]],
    ];
    // A group that depends on the item is missing from the schema of the list.
    if (preg_match('~recipes/(\d+)~', $_SERVER['REQUEST_URI'] ?? '', $item) && get_post_status($item[1]) === 'pending') {
        $fields['stage'] = ['items' => ['type' => 'string', 'enum' => ['idea']]] + $fields['size'];
    }
    $read = function ($id, $name, $field) use (&$read) {
        if (isset($field['properties'])) {
            $names = array_keys($field['properties']);
            return array_combine($names, array_map(fn ($each) => $read($id, "{$name}_$each", $field['properties'][$each]), $names));
        }
        $value = get_post_meta($id, $name, true);
        if (!metadata_exists('post', $id, $name)) {
            return ['size' => false, 'stage' => false, 'photo' => null, 'since' => null][$name] ?? '';
        }
        if ($name === 'lead' && ($_GET['acf_format'] ?? get_option('acf_rest_format')) === 'standard') {
            return wpautop(do_shortcode($value));
        }
        return is_numeric($value) && in_array('number', $field['type']) ? $value + 0 : $value;
    };
    // A request that Elementor makes inside the first rendering of a page confuses it.
    register_rest_field('post', 'acf', [
        'schema' => ['type' => 'object', 'properties' => ['teaser' => $text]],
        'get_callback' => fn ($post) => did_action('trap_first_rendering') ? [] : ['teaser' => get_post_meta($post['id'], 'teaser', true)],
    ]);
    register_rest_field('recipe', 'acf', [
        'schema' => ['type' => 'object', 'properties' => $fields],
        'get_callback' => fn ($post) => array_combine(
            array_keys($fields),
            array_map(fn ($name) => $read($post['id'], $name, $fields[$name]), array_keys($fields)),
        ),
        'update_callback' => function ($values, $post) use ($fields) {
            foreach ($values as $name => $value) {
                $name = $values['_acf_field_key_map'][$name] ?? $name;
                foreach ($name === 'box' ? $value : [] as $part => $inner) {
                    update_post_meta($post->ID, "box_$part", $inner ?? '');
                }
                foreach ($name === 'related' ? (array) $value : [] as $other) {
                    update_post_meta($other, 'related', [$post->ID]);
                }
                if ($name === 'photo' && $value && !wp_get_post_parent_id($value)) {
                    wp_update_post(['ID' => $value, 'post_parent' => $post->ID]);
                }
                if (isset($fields[$name]) && $name !== 'box') {
                    update_post_meta($post->ID, $name, $value ?? '');
                }
            }
        },
    ]);
});

// Only these links tell a relationship to posts from one to terms.
add_filter('rest_prepare_recipe', function ($response, $post) {
    foreach (['related' => 'post', 'topics' => 'term'] as $name => $sort) {
        foreach (array_filter((array) get_post_meta($post->ID, $name, true)) as $id) {
            $response->add_link("acf:$sort", rest_url("wp/v2/{$sort}s/$id"));
        }
    }
    return $response;
}, 10, 2);
