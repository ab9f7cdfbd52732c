"""The guide, the status, the instructions and notes."""

import json

import pytest

from gateway.demo import examples
from gateway.demo.posts import CALENDAR_PLUGIN
from gateway.demo.site import Ability
from tests.support.client import DISCOVER, EXECUTE, INFO

EVERYTHING = {
    "themes": [("child", "Divi", "1.2.3"), ("Divi", "Divi", "5.0.1")],
    "plugins": {"pods/init": "3.3.9", CALENDAR_PLUGIN: "6.17.2"},
}


async def test_the_list_is_ours_then_promoted_then_the_sites(client):
    names = list(await client.tools())
    assert names[:2] == ["lit-guide", "lit-site-status"] and names[-3:] == [DISCOVER, INFO, EXECUTE]
    assert names.index("lit-media-upload") < names.index("lab-admin-only")
    assert not any(name.startswith(("lit-notes", "lit-events")) for name in names)


async def test_our_tools_are_abilities_too(client):
    assert "lit/site-status" in [each["name"] for each in (await client.data(DISCOVER))["abilities"]]
    info = await client.data(INFO, ability_name="lit/guide")
    assert "topic" in info["input_schema"]["properties"] and info["meta"]["annotations"]["readonly"] is True
    direct = await client.call("lit-guide", topic="")
    assert json.loads(direct["content"][0]["text"]) == direct["structuredContent"]
    assert await client.data(EXECUTE, ability_name="lit/guide", parameters={}) == {
        "success": True,
        "data": direct["structuredContent"],
    }


async def test_an_ability_without_undo_names_the_tool_that_has_it(client, site):
    site.abilities = [
        Ability(f"woocommerce/{each}", "Its own.", dict) for each in ("product-update", "orders-query")
    ]
    *_, other, update = sorted((await client.data(DISCOVER))["abilities"], key=lambda each: each["name"])
    assert "Prefer lit-content-update" in update["description"] and "Prefer" not in other["description"]
    assert (await client.tools())["woocommerce-product-update"]["description"] == update["description"]


async def test_on_a_clash_ours_wins_and_the_sites_is_renamed(client, site):
    site.abilities = [Ability("lit/guide", "", lambda _: {"from": "site"})]
    assert (await client.data(EXECUTE, ability_name="lit/guide"))["data"]["topic"] == "overview"
    renamed = (await client.data(DISCOVER))["abilities"][-1]["name"]
    assert (await client.data(EXECUTE, ability_name=renamed))["data"] == {"from": "site"}


@pytest.mark.parametrize(
    "topic", ["../../wp-config", "overview.md", "/etc/passwd", "OVERVIEW", "divi", "../de/overview", "a\x00"]
)
async def test_a_topic_is_a_listed_slug(client, topic):
    error = await client.error("lit-guide", topic=topic)
    assert error["code"] == "lit_not_found" and "Topics: content, layout, overview, site." in error["message"]


@pytest.mark.parametrize(("language", "word"), [("en", "Never change"), ("de", "nie ungefragt")])
async def test_guides_and_instructions_follow_the_site(hub_for, stand_in, language, word):
    site = await stand_in(**EVERYTHING)
    hub = await hub_for(site, language=language, notes=True, name="N" * 80, instructions="I" * 800)
    client = await hub.connect()
    overview = await client.data("lit-guide")
    assert (
        overview["topics"] == ["content", "divi", "events", "layout", "notes", "overview", "pods", "site"]
        and word in overview["content"]
    )
    tools = await client.tools()
    for topic in overview["topics"]:
        content = (await client.data("lit-guide", topic=topic))["content"]
        assert {name for name in content.split("`") if name.startswith(("lit-", "mcp-"))} <= tools.keys()
    instructions = (await client.result("initialize"))["instructions"]
    assert len(instructions) < 1800  # Leaves room for the longest URL.
    for part in (word, "N" * 80, "I" * 800, "Divi, Pods, The Events Calendar", "lit-guide", "`rev`", "Code"):
        assert part in instructions


async def test_a_sites_own_guides_are_served_as_they_are_edited(hub_for, site, tmp_path):
    (folder := tmp_path / "guides").mkdir()
    client = await (await hub_for(site, guides="guides")).connect()
    for topic, text in (("overview", "Ours"), ("style", "Bäcker"), ("style", "Edited")):
        (folder / f"{topic}.md").write_text(text, encoding="utf-8-sig")
        assert (await client.data("lit-guide", topic=topic))["content"] == text
    (folder / "style.md").write_text("Bäcker", encoding="latin-1")
    assert "not UTF-8" in (await client.error("lit-guide", topic="style"))["message"]


async def test_the_status_reports_what_each_role_can_see(hub_for, stand_in):
    site = await stand_in(**EVERYTHING)
    hub = await hub_for(site, allowed_roles=["administrator", "editor"])
    status = await (await hub.connect()).data("lit-site-status")
    active = site.plugins | {"mcp-adapter/mcp-adapter": "0.5.0"}
    assert {each["plugin"]: each["version"] for each in status.pop("plugins")} == active
    assert status == {
        "site": {"name": "Lab & Co's Site", "url": site.url},
        "wordpress": "7.1",
        "user": {"id": 1, "login": "admin", "roles": ["administrator"]},
        "access": {
            "level": "full",
            "meaning": "Access level full: writes take effect at once, but guarded ones, such as a script, may wait for approval.",
        },
        "allowed_roles": ["administrator", "editor"],
        "components": [
            {"id": "divi", "active": True, "version": "5.0.1"},
            {"id": "pods", "active": True, "version": "3.3.9"},
            {"id": "the-events-calendar", "active": True, "version": "6.17.2"},
        ],
        "companion": None,
        "adapter": {"available": True, "hint": None},
    }
    editor = await hub.connect(user="editor")
    assert (await editor.data("lit-site-status"))["wordpress"] == "7.1"
    site.generator_tag = False
    del site.plugins["pods/init"]
    status = await editor.data("lit-site-status")
    assert status["wordpress"] is None
    assert [(each["active"], each["version"]) for each in status["components"]] == [
        (True, None),
        (None, None),
        (True, None),
    ]


async def test_without_the_adapter_our_tools_remain_and_the_status_says_why(client, site):
    site.adapter = None
    assert all(name.startswith("lit-") for name in await client.tools())
    adapter = (await client.data("lit-site-status"))["adapter"]
    assert adapter["available"] is False and "mcp-adapter plugin" in adapter["hint"]
    site.adapter = "0.5.0"
    assert (await client.data("lit-site-status"))["adapter"]["available"] is True
    assert EXECUTE in await client.tools()


async def test_notes_belong_to_one_site(new_hub, site, stand_in):
    sites = {"bakery": {"url": site.url}, "choir": {"url": (await stand_in()).url}}
    hub = await new_hub(sites, defaults={"notes": True}).start()
    bakery, choir = await hub.connect(), await hub.connect("choir")
    note = await bakery.data("lit-notes-create", title="Öffnungszeiten", content="100% rye", tags=["hours"])
    await bakery.data("lit-notes-create", title="Style", content="Short sentences")

    async def titles(client, **arguments):
        return [each["title"] for each in (await client.data("lit-notes-list", **arguments))["notes"]]

    assert await titles(bakery) == ["Style", "Öffnungszeiten"]
    assert await titles(bakery, limit=1) == await titles(bakery, search="SHORT") == ["Style"]
    assert await titles(bakery, search="öffnung") == await titles(bakery, search="%") == ["Öffnungszeiten"]
    whole = await bakery.data("lit-notes-get", id=note["id"])
    assert (whole["content"], whole["tags"], whole["author"]) == ("100% rye", ["hours"], "admin")
    assert await titles(choir) == [] and await choir.code("lit-notes-get", id=note["id"]) == "lit_not_found"
    assert (await bakery.error("lit-notes-create", title="x", extra=1))["fields"].keys() == {
        "content",
        "extra",
    }
    assert await bakery.code("lit-notes-list", limit=51) == "lit_validation_failed"
    reader = await hub.connect(access="read")
    assert len(await titles(reader)) == 2
    assert await reader.code("lit-notes-create", title="x", content="y") == "lit_forbidden"


async def test_the_list_of_own_tools_stays_under_24000_characters(hub_for, stand_in):
    client = await (await hub_for(await stand_in(examples.choir()), notes=True, access="review")).connect()
    own = [tool for tool in (await client.result("tools/list"))["tools"] if tool["name"].startswith("lit-")]
    assert {"lit-events-list", "lit-notes-get", "lit-menus-update"} <= {tool["name"] for tool in own}
    assert len(json.dumps(own, ensure_ascii=False)) < 24_000


async def test_long_notes_and_guides_come_in_parts(hub_for, site, tmp_path):
    (tmp_path / "guides").mkdir()
    (tmp_path / "guides" / "style.md").write_text(text := '"Rye"\n' * 8000)
    client = await (await hub_for(site, guides="guides", notes=True)).connect()
    for _ in range(50):
        tags = [f"{number:050}" for number in range(20)]
        note = await client.data("lit-notes-create", title="x" * 200, content=text, tags=tags)
    assert len((await client.call("lit-notes-list", limit=50))["content"][0]["text"]) <= 45_000
    for name, which in (("lit-notes-get", {"id": note["id"]}), ("lit-guide", {"topic": "style"})):
        read, offset = "", 0
        while offset is not None:
            reply = (await client.call(name, **which, offset=offset))["content"][0]["text"]
            assert len(reply) <= 45_000
            read, offset = read + json.loads(reply)["content"], json.loads(reply)["next_offset"]
        assert read == text
