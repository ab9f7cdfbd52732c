"""A theme's settings for a page take no room until somebody sets them."""

from tests.real.helpers import page, set_status, undo, update
from tests.support.wordpress import HERE


async def test_unset_settings_are_left_out_and_can_still_be_read_and_set(hub_for, new_wp):
    wp = new_wp(plugins=[HERE / "plugins" / "theme-settings.php"])
    hub = await hub_for(wp)
    client = await hub.connect()
    where = {"type": "page", "id": page(wp, status="draft", meta_input={"theme-1": "wide"})}
    got = await client.data("lit-content-get", **where)
    assert got["fields"] == {"theme-1": "wide", "footnotes": ""} and "fields_pages" not in got
    unset = await client.data("lit-content-get", **where, fields_page=got["unset_fields_page"])
    assert len(unset["fields"]) == 19 and unset["fields"]["theme-3"] == "default"

    edit = await update(client, "page", where["id"], fields={"theme-2": "off"})
    assert (await client.data("lit-content-get", **where))["fields"]["theme-2"] == "off"
    await undo(client, edit)
    assert (await client.data("lit-content-get", **where))["fields"] == got["fields"]

    publishing = await set_status(client, "page", where["id"], "publish", propose=True)
    shown = (await (await hub.portal(wp)).open(publishing["review_url"])).text
    assert "Theme 1" in shown and "Theme 3" not in shown
