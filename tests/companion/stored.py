"""Makes what plugins and themes store, and reads the database's bytes."""

import json

_EVERYTHING = """global $wpdb; $rows = [];
    foreach ($wpdb->get_results("SELECT * FROM $wpdb->posts WHERE post_type <> 'revision'", ARRAY_A) as $post) {
        $rows["post $post[ID]"] = array_diff_key($post, ['post_modified' => 0, 'post_modified_gmt' => 0]);
    }
    $live = "SELECT m.* FROM $wpdb->postmeta m JOIN $wpdb->posts ON ID = post_id WHERE post_type <> 'revision'";
    foreach ($wpdb->get_results($live) as $meta) { $rows["meta $meta->post_id $meta->meta_key"][] = $meta->meta_value; }
    foreach ($wpdb->get_results("SELECT * FROM $wpdb->options WHERE option_name REGEXP '$args[0]'") as $option) {
        $rows["option $option->option_name"] = $option->option_value;
    }
    foreach ($wpdb->get_results("SELECT * FROM $wpdb->comments") as $comment) { $rows["comment $comment->comment_ID"] = $comment; }
    return $rows;"""
_OPTIONS = (
    "^(theme_mods_|astra-settings|shop_|default_role|siteurl|admin_email|users_can_register|wp_user_roles)"
)
# What plugins note by themselves on any save or visit.
_NOTES = (
    *("_elementor_element_cache", "_elementor_css", "_elementor_page_assets", "_elementor_migrations"),
    *("_pingme", "_encloseme", "_edit_last", "_wp_old_", "_tribe_modified", "_config_"),
    *("rank_math_internal_links", "rank_math_analytic"),
)


def everything(wp):
    rows = wp.php(_EVERYTHING, _OPTIONS)
    return {key: value for key, value in rows.items() if not key.split(" ")[-1].startswith(_NOTES)}


def drift(wp, before):
    """By row, what it was and what it is. Of a post, only the columns that differ."""
    now = everything(wp)
    for key in (before := dict(before)).keys() & now.keys():
        if isinstance(old := before[key], dict):
            before[key], now[key] = (
                dict(a.items() - b.items()) for a, b in ((old, now[key]), (now[key], old))
            )
    return {key: (before.get(key), now.get(key)) for key in before | now if before.get(key) != now.get(key)}


def post(wp, author="admin", kind="post", status="publish", title="Hours", content="", **meta):
    code = """wp_set_current_user(1); kses_remove_filters();
        return wp_insert_post(wp_slash($args[1]) + ['post_author' => username_exists($args[0])]);"""
    fields = {"post_type": kind, "post_status": status, "post_title": title, "post_content": content}
    return wp.php(code, author, fields | {"meta_input": meta})


def acf(**values):
    """As meta. A field inside a group goes by both names."""
    return values | {f"_{name}": f"field_{name.split('_')[-1]}" for name in values}


def table(wp, rows, name="Prices"):
    """The id of its post, and that in its shortcode."""
    code = """wp_set_current_user(1); $model = TablePress::$model_table;
        $blank = method_exists($model, 'get_table_template') ? $model->get_table_template() : [];
        $shown = ['rows' => array_fill(0, count($args[0]), 1), 'columns' => array_fill(0, count($args[0][0]), 1)];
        $name = $model->add(['name' => $args[1], 'data' => $args[0], 'visibility' => $shown] + $blank);
        return [json_decode(get_option('tablepress_tables'), true)['table_post'][$name], $name];"""
    return wp.php(code, rows, name)


def form(wp, description="Or call 030 1234567.", **settings):
    mail = {"email": "orders@bakery.example", "subject": "New order", "message": "{all_fields}"}
    fields = {
        "1": {"id": "1", "type": "text", "label": "Your order", "description": description, "size": "medium"}
    }
    settings = {
        "form_title": "Orders",
        "submit_text": "Send",
        "notifications": {"1": mail},
        "confirmations": {"1": {"type": "message", "message": "<p>Thanks.</p>", "redirect": ""}},
    } | settings
    form_id = post(wp, kind="wpforms", title="Orders")
    data = {"fields": fields, "id": str(form_id), "settings": settings, "meta": {}}
    set_content(wp, form_id, json.dumps(data, separators=(",", ":")).replace("/", "\\/"))
    return form_id


def beaver_page(wp, text, heading="Welcome", author="admin", kind="page"):
    page = post(wp, author, kind, content=f"<h2>{heading}</h2>\n{text}", _fl_builder_enabled="1")
    code = """$node = fn ($id, $type, $parent, $at, $settings) => (object) [
            'node' => $id, 'type' => $type, 'parent' => $parent, 'position' => $at, 'settings' => $settings ? (object) $settings : ''];
        $nodes = array_column([
            $node('a1id2', 'module', 'col', 1, ['type' => 'rich-text', 'text' => $args[1], 'class' => '030 wide']),
            $node('row', 'row', null, 0, ['width' => 'fixed']),
            $node('group', 'column-group', 'row', 0, []),
            $node('col', 'column', 'group', 0, ['size' => 100.0]),
            $node('b2', 'module', 'col', 0, ['type' => 'heading', 'heading' => $args[2], 'tag' => 'h2']),
        ], null, 'node');
        foreach (['_fl_builder_data', '_fl_builder_draft'] as $key) {
            $GLOBALS['wpdb']->insert($GLOBALS['wpdb']->postmeta, ['post_id' => $args[0], 'meta_key' => $key, 'meta_value' => serialize($nodes)]);
        }"""
    wp.php(code, page, text, heading)
    return page


def set_content(wp, post_id, content):
    code = "global $wpdb; $wpdb->update($wpdb->posts, ['post_content' => $args[1]], ['ID' => $args[0]]);"
    wp.php(code, post_id, content)


def set_option_bytes(wp, name, stored):
    code = "global $wpdb; $wpdb->replace($wpdb->options, ['option_name' => $args[0], 'option_value' => $args[1], 'autoload' => 'off']);"
    wp.php(code, name, stored)


def open_in_editor(wp, post_id, login="admin", seconds_ago=0):
    code = "update_post_meta($args[0], '_edit_lock', (time() - $args[2]) . ':' . username_exists($args[1]));"
    wp.php(code, post_id, login, seconds_ago)
