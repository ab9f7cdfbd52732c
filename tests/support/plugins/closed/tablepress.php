<?php
// TablePress: cells are JSON in a post without a screen, a table's id is not its post's, and its HTML is cached.
final class TablePress
{
    public static $model_table;

    public function add($table)
    {
        kses_remove_filters();
        $id = wp_insert_post(wp_slash([
            'post_type' => 'tablepress_table',
            'post_status' => 'publish',
            'post_title' => $table['name'],
            'post_content' => wp_json_encode($table['data'], JSON_UNESCAPED_SLASHES),
        ]));
        $tables = json_decode(get_option('tablepress_tables', '{"table_post":{}}'), true);
        $tables['table_post'][$name = count($tables['table_post']) + 1] = $id;
        update_option('tablepress_tables', json_encode($tables));
        return (string) $name;
    }

    public function invalidate_table_output_cache(string $name)
    {
        delete_transient("tablepress_$name");
    }
}
TablePress::$model_table = new TablePress();

add_action('init', fn () => register_post_type('tablepress_table', [
    'capability_type' => 'tablepress_table',
    'map_meta_cap' => false,
    'supports' => ['title', 'editor', 'excerpt', 'revisions'],
]));
add_filter('map_meta_cap', fn ($caps, $cap) => in_array($cap, ['tablepress_list_tables', 'tablepress_edit_table']) ? ['publish_posts'] : $caps, 10, 2);
add_shortcode('table', function ($given) {
    if (!$html = get_transient("tablepress_$given[id]")) {
        $rows = json_decode(get_post(json_decode(get_option('tablepress_tables'), true)['table_post'][$given['id']])->post_content);
        $html = '<table>' . implode(array_map(fn ($row) => '<tr><td>' . implode('</td><td>', $row) . '</td></tr>', $rows)) . '</table>';
        set_transient("tablepress_$given[id]", $html, DAY_IN_SECONDS);
    }
    return $html;
});
