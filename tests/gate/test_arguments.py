"""Arguments as models really send them."""

import pytest

from gateway.gate.arguments import as_meant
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
