<?php
// ACF's own functions: a field belongs to a group, which has rules for where and to whom it is shown.
function acf_add_local_field_group($group)
{
    $GLOBALS['trap_groups'][] = $group + ['ID' => 0];
    $add = function ($fields, $parent) use (&$add) {
        foreach ($fields as $field) {
            $GLOBALS['trap_fields'][$field['key']] = $field + ['parent' => $parent];
            $add($field['sub_fields'] ?? [], $field['key']);
        }
    };
    $add($group['fields'], $group['key']);
}

add_action('init', fn () => $GLOBALS['trap_fields']['field_teaser'] = ['name' => 'teaser']); // See traps/acf.php.

function acf_get_field($name)
{
    return $GLOBALS['trap_fields'][$name] ?? $GLOBALS['trap_fields']["field_$name"] ?? false;
}

function acf_get_field_ancestors($field)
{
    return acf_get_field($field['parent']) ? [$field['parent']] : [];
}

function acf_get_field_groups($screen)
{
    $fails = fn ($rule) => $rule['param'] === 'post_type' ? get_post_type($screen['post_id']) !== $rule['value'] : !current_user_can($rule['value']);
    return array_filter($GLOBALS['trap_groups'], fn ($group) => !array_filter($group['location'][0], $fails));
}

function acf_prepare_field($field)
{
    return apply_filters('acf/prepare_field', $field);
}

function acf_validate_value($value, $field, $input)
{
    return $field['type'] !== 'email' || $value === '' || is_email($value);
}
