"""No reply is longer than 45,000 characters, however much a site holds. On real WordPress."""

import json

import pytest

from gateway.tools import sizes

LONG = 'rye "\\\n' * 60  # Its escapes make it longer in a reply.
_FILL = """global $wpdb; $parent = 0;
    for ($n = 0; $n < 100; $n++) {
        $wpdb->insert($wpdb->posts, ['post_type' => 'page', 'post_status' => 'publish', 'post_author' => 1,
            'post_title' => $args[0], 'post_content' => $args[0], 'post_excerpt' => $args[0], 'post_parent' => $parent,
            'post_name' => str_repeat('%d1%85', 30) . $n, 'post_date' => '2024-01-01 10:00:00']);
        $parent = $n < 2 ? $wpdb->insert_id : $parent;
    }
    $post = wp_insert_post(wp_slash(['post_title' => str_repeat($args[0], 20), 'post_status' => 'publish',
        'post_excerpt' => str_repeat($args[0], 20), 'post_content' => str_repeat($args[0], 100),
        'meta_input' => ['footnotes' => json_encode([['id' => 'a', 'content' => str_repeat('x', 14000)]])]]));
    wp_set_post_tags($post, array_map(fn ($n) => str_repeat('tag', 60) . $n, range(1, 150)));
    return $post;"""


@pytest.fixture(scope="module")
def full(new_wp):
    wp = new_wp()
    wp.long_post = wp.php(_FILL, LONG)
    return wp


@pytest.fixture
async def call(hub_for, full):
    admin = await (await hub_for(full, timeout="5m", check_public_page=False)).connect()

    async def measured(name, **arguments):
        result = await admin.call(name, **arguments)
        assert not result["isError"] and len(result["content"][0]["text"]) <= 45_000, (
            name,
            str(result)[:300],
        )
        return json.loads(result["content"][0]["text"])

    return measured


async def test_long_lists_keep_every_row(call):
    assert len((await call("lit-content-search", type="page", query="rye", limit=100))["items"]) == 100
    assert len((await call("lit-content-find", text="rye", types=["page"]))["matches"]) == 40


async def test_a_long_item_can_be_read_whole(call, full):
    where, content, offset = {"type": "post", "id": full.long_post}, "", 0
    while offset is not None:
        part = await call("lit-content-get", **where, offset=offset)
        content, offset = content + part["content"], part["next_offset"]
    assert content == full.post(full.long_post)["post_content"]
    tags = json.loads((await call("lit-content-get", **where, field="terms"))["value"])["tags"]
    assert len(tags) == 150
    assert (await call("lit-content-view", url=part["link"]))["next_offset"]


async def test_large_changes_and_their_history(call):
    pairs = [{"old": "rye", "new": '"' * 30}]
    proposed = await call("lit-content-replace", replace=pairs, types=["page"], reason='"' * 500)
    assert (
        len(proposed["items"])
        == len((await call("lit-changes-get", change=proposed["change"]))["items"])
        == 40
    )
    created = await call(
        "lit-content-create", type="post", title=LONG, content=LONG * 300, excerpt="x" * 10_000
    )
    assert created["content"] and created["next_offset"]
    for number in range(49):
        await call(
            "lit-content-create", type="page", title=f"{number} {LONG}", reason='"' * 500, propose=True
        )
    assert len((await call("lit-changes-list", limit=50))["changes"]) == 50


def test_gaps_that_do_not_fit_are_still_counted_and_named():
    gaps = sizes.fitted_gaps(
        [{"type": f"type{n}", "reason": "This account may not edit it."} for n in range(600)]
    )
    assert sizes.size(gaps) < 9000
    assert (
        gaps[-1]["reason"].startswith(f"{601 - len(gaps)} more") and f"type{len(gaps)}," in gaps[-1]["reason"]
    )
