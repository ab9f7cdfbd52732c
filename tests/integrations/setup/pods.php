<?php
$pod = pods_api()->save_pod([
    'name' => 'dish', 'type' => 'post_type', 'storage' => 'meta', 'public' => 1,
    'rest_enable' => 1, 'read_all' => 1, 'write_all' => 1, 'supports_title' => 1, 'supports_editor' => 1,
]);
foreach ([
    'chef' => ['type' => 'text'],
    'cost' => ['type' => 'currency', 'currency_format' => '9,999.99', 'currency_decimals' => 2],
    'cost_de' => ['type' => 'currency', 'currency_format' => '9.999,99'],
    'cost_local' => ['type' => 'currency', 'currency_format' => 'i18n'],
    'since' => ['type' => 'date'],
    'course' => ['type' => 'pick', 'pick_object' => 'custom-simple', 'pick_custom' => "soup|Soup\nmain|Main"],
    'menu' => ['type' => 'pick', 'pick_object' => 'post_type', 'pick_val' => 'page'],
] as $name => $field) {
    pods_api()->save_field(['pod_id' => $pod, 'name' => $name] + $field);
}
