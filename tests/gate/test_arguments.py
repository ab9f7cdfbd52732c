"""Arguments as models really send them."""

import pytest

from gateway.common.errors import ValidationFailed
from gateway.demo import posts
from gateway.gate.arguments import as_meant
from gateway.tools.content.editing import Update
from tests.support.client import EXECUTE

ROWS = {"type": "array", "items": {"type": "object", "properties": {"n": {"type": "integer"}}}}


@pytest.mark.parametrize(
    ("sent", "schema", "meant"),
    [
        ('[{"n": "1"}]', ROWS, [{"n": 1}]),
        ({"n": 1}, ROWS, [{"n": 1}]),
        ("true", {"type": "boolean"}, True),
        ("7", {"type": ["integer", "string"]}, "7"),
        ("7", {"anyOf": [{"type": "integer"}, {}]}, "7"),
        ('{"a": 1}', {"type": "string"}, '{"a": 1}'),
        ('{"a": 1}', {}, '{"a": 1}'),
        ("6,50", {"type": "number"}, "6,50"),
        ("1.5", {"type": "integer"}, "1.5"),
    ],
)
def test_only_what_has_one_reading_is_changed(sent, schema, meant):
    assert as_meant(sent, schema) == meant


async def test_json_in_a_string_reaches_abilities_and_own_tools(hub, client, site):
    await hub.reconfigure("bakery", notes=True)
    assert await client.data(EXECUTE, ability_name="lab/write", parameters='{"title": "[1]"}')
    assert site.written == ["[1]"]
    assert await client.data("lab-echo", extra='{"a": 1}', text=None) == {"got": {"extra": {"a": 1}}}
    note = await client.data("lit-notes-create", title="{}", content="x", tags='["a"]')
    read = await client.data(EXECUTE, ability_name="lit/notes-get", parameters=f'{{"id": "{note["id"]}"}}')
    assert (read["data"]["title"], read["data"]["tags"]) == ("{}", ["a"])


async def test_filler_in_every_optional_field_of_a_read_changes_nothing(client, site):
    page = posts.add(site, "page", title="Hours", content="Open at eight")
    filler = {"string": "", "integer": 0, "array": [], "boolean": False}
    tools = await client.tools()
    for name, meant in {
        "lit-content-search": {},
        "lit-content-get": {"type": "page", "id": page["id"]},
        "lit-content-find": {"text": "eight"},
        "lit-changes-list": {},
        "lit-guide": {},
    }.items():
        fields = tools[name]["inputSchema"]["properties"]
        filled = {key: filler[field.get("type", "string")] for key, field in fields.items()}
        assert await client.data(name, **filled | meant) == await client.data(name, **meant)


async def test_filler_beside_an_edit_is_left_out(client, site):
    page = posts.add(site, "page", title="Hours", content="Open at eight")
    address = {"type": "page", "id": page["id"]}
    rev = (await client.data("lit-content-get", **address))["rev"]
    filler = {"replace": [], "blocks": [], "author": 0, "image": {"old": "", "new": 0, "alt": ""}}
    await client.data("lit-content-update", **address, rev=rev, title="Times", **filler)
    assert (page["title"], page["content"]) == ("Times", "Open at eight")


def test_an_empty_value_that_a_write_takes_stays_as_sent():
    sent = {"type": "page", "id": 1, "rev": "r", "excerpt": "", "parent": 0, "terms": {"tags": []}}
    sent |= {"replace": [{"old": "x", "new": ""}], "seo": {"title": ""}, "fields": {"note": None}}
    assert Update(changes=None).checked(sent) == sent
    for wrong in ({"title": 0}, {"rev": ""}, {"no_such_field": ""}, {"replace": [{"old": "", "new": "x"}]}):
        with pytest.raises(ValidationFailed):
            Update(changes=None).checked(sent | wrong)


@pytest.mark.parametrize("nothing", [[], "", "[]", [{"type": "", "id": 0}]])
async def test_an_empty_selection_never_means_all(client, site, nothing):
    page = posts.add(site, "page", title="Hours", content="Open at eight")
    pairs = [{"old": "eight", "new": "nine"}]
    assert "items" in (await client.error("lit-content-replace", replace=pairs, items=nothing))["fields"]
    assert "types" in (await client.error("lit-content-replace", replace=pairs, types=[]))["fields"]
    change = (await client.data("lit-content-replace", replace=pairs))["change"]
    assert "items" in (await client.error("lit-changes-apply", change=change, items=nothing))["fields"]
    assert page["content"] == "Open at eight"
    await client.data("lit-changes-apply", change=change, items=None)
    assert "items" in (await client.error("lit-content-undo", change=change, items=nothing))["fields"]
    assert page["content"] == "Open at nine"
