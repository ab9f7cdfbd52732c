<?php
$field = fn ($name, $type, $more = []) => ['key' => "field_$name", 'name' => $name, 'label' => $name, 'type' => $type] + $more;
acf_import_field_group([
    'key' => 'group_shop',
    'title' => 'Shop',
    'show_in_rest' => 1,
    'location' => [[['param' => 'post_type', 'operator' => '==', 'value' => 'recipe']]],
    'fields' => [
        $field('owner', 'text', ['required' => 1]),
        $field('phone', 'text'),
        $field('seats', 'number'),
        $field('size', 'select', ['choices' => ['s' => 'Small', 'l' => 'Large']]),
        $field('colour', 'radio', ['choices' => ['red' => 'Red'], 'allow_null' => 1]),
        $field('photo', 'image'),
        $field('mail', 'email'),
        $field('since', 'date_picker'),
        $field('lead', 'wysiwyg'),
        $field('lead_source', 'text'),
        $field('related', 'relationship', ['bidirectional' => 1, 'bidirectional_target' => ['field_related']]),
        $field('topics', 'taxonomy', ['taxonomy' => 'category', 'field_type' => 'checkbox']),
        $field('box', 'group', ['sub_fields' => [$field('width', 'number'), $field('label', 'text')]]),
    ],
]);
acf_import_field_group([
    'key' => 'group_post',
    'title' => 'Post',
    'show_in_rest' => 1,
    'location' => [[['param' => 'post_type', 'operator' => '==', 'value' => 'post']]],
    'fields' => [$field('teaser', 'text')],
]);
acf_import_field_group([
    'key' => 'group_pending',
    'title' => 'Pending',
    'show_in_rest' => 1,
    'location' => [[['param' => 'post_status', 'operator' => '==', 'value' => 'pending']]],
    'fields' => [$field('stage', 'select', ['choices' => ['idea' => 'Idea']])],
]);
