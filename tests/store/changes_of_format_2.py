"""The site behind the fixture `changes-2`: for each sort of edit, three like items with fixed ids."""

from typing import NamedTuple

from tests.integrations.conftest import BESIDE, TRAPS

PLUGINS = [*TRAPS, BESIDE]
STATES = ("applied", "proposed", "waiting")
LAYOUT = '[{"id":"a","elType":"widget","widgetType":"heading","settings":{"title":"Before"},"elements":[]}]'
EVENT = {"_EventStartDate": "2031-03-22 19:00:00", "_EventEndDate": "2031-03-22 21:00:00"}
EVENT |= {"_EventTimezone": "Europe/Berlin", "_EventCost": "5"}


class Sort(NamedTuple):
    type: str
    meta: dict
    arguments: dict
    column: str  # Of the post, or its meta.
    before: str
    after: str


SORTS = [
    Sort(
        "page",
        {},
        {"replace": [{"old": "Before", "new": "After"}]},
        "post_content",
        "<p>Before</p>",
        "<p>After</p>",
    ),
    Sort("recipe", {"owner": "Before"}, {"fields": {"acf": {"owner": "After"}}}, "owner", "Before", "After"),
    Sort("dish", {"chef": "Before"}, {"fields": {"chef": "After"}}, "chef", "Before", "After"),
    Sort("page", {}, {"seo": {"title": "After"}}, "_yoast_wpseo_title", "", "After"),
    Sort(
        "product",
        {"_regular_price": "5", "_sku": "RYE"},
        {"fields": {"regular_price": "6"}},
        "_regular_price",
        "5",
        "6",
    ),
    Sort("tribe_events", EVENT, {"cost": "6"}, "_EventCost", "5", "6"),
    Sort(
        "page",
        {"_elementor_edit_mode": "builder", "_elementor_data": LAYOUT},
        {"replace": [{"old": "Before", "new": "After"}]},
        "_elementor_data",
        LAYOUT,
        LAYOUT.replace("Before", "After"),
    ),
]
ITEMS = {
    100 + 3 * row + at: (sort, state) for row, sort in enumerate(SORTS) for at, state in enumerate(STATES)
}


def furnish(wp):
    posts = [
        {
            "import_id": post_id,
            "post_type": sort.type,
            "post_title": f"Item {post_id}",
            "meta_input": sort.meta,
        }
        | {"post_content": "<p>Before</p>", "post_status": "publish", "post_date": "2026-01-05 10:00:00"}
        for post_id, (sort, _) in ITEMS.items()
    ]
    wp.php("wp_set_current_user(1); foreach ($args[0] as $post) { wp_insert_post(wp_slash($post)); }", posts)


def store(wp, post_id, value):
    code = """str_starts_with($args[1], 'post_') ? wp_update_post(['ID' => $args[0], $args[1] => $args[2]])
        : update_post_meta($args[0], $args[1], wp_slash($args[2]));"""
    column = ITEMS[post_id][0].column
    wp.php(code, post_id, column, value)
    if column == "_elementor_data":  # Its copy changed with it.
        wp.php(code, post_id, "post_content", "<p>After</p>")


def held(wp):
    columns = {post_id: sort.column for post_id, (sort, _) in ITEMS.items()}
    code = "return array_map(fn ($id) => get_post($id)->{$args[0][$id]}, array_keys($args[0]));"
    return dict(zip(ITEMS, wp.php(code, columns), strict=True))
