"""A menu that is larger than one reply, on real WordPress."""

import json

from gateway.content.menus import tree
from tests.real.helpers import page


async def test_a_large_menu_comes_in_pages_of_which_each_can_be_sent_back(hub, wp):
    def link(number, children=()):
        values = {"label": f"Entry {number}", "url": f"/{'long-' * 40}{number}", "kind": "custom"}
        return tree.link_markup(values, list(children))

    content = "\n\n".join(link(n, [link(n + 1), link(n + 2)]) for n in range(0, 480, 3))
    client, menu_id = await hub.connect(), page(wp, "Large", content, kind="wp_navigation")
    try:
        copies = []
        for number in range(1, (await client.data("lit-menus-list"))["pages"] + 1):
            text = (await client.call("lit-menus-list", page=number))["content"][0]["text"]
            assert len(text) <= 45_000
            copies += [each for each in json.loads(text)["menus"] if each["id"] == menu_id]
        labels = [each["label"] for copy in copies for each in tree.walk(copy["items"]) if "label" in each]
        assert labels == [f"Entry {n}" for n in range(480)]
        last = copies[-1]
        last["items"][-1]["children"][-1]["label"] = "Last"
        await client.data("lit-menus-update", **{key: last[key] for key in ("type", "id", "rev", "items")})
        assert wp.post(menu_id)["post_content"] == content.replace("Entry 479", "Last")
    finally:
        wp.php("wp_delete_post($args[0], true);", menu_id)
