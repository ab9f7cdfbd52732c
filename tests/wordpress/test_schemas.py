"""Whatever schema a site holds, the listed one is valid 2020-12 and within what clients accept."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from gateway.demo.posts import CALENDAR_PLUGIN
from gateway.demo.site import Ability
from gateway.gate.portable import portable
from gateway.wordpress import schemas

KINDS = st.sampled_from(["object", "array", "string", "number", "integer", "boolean", "null", "mixed", "int"])
NAMES = st.sampled_from(["a", "b", "type", "required", "items", "^x-", "(?i)x", "("])
SCALARS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-3, 2**64),
    st.floats(-9, 9),
    st.sampled_from(["", "0", "5", "1e999"]),
    NAMES,
)
JUNK = SCALARS | st.lists(SCALARS, max_size=3) | st.dictionaries(NAMES, SCALARS, max_size=2)
PLAIN = (
    "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems "
    "minProperties uniqueItems pattern format enum default required title description readonly context "
    "$schema $id $anchor examples const dependencies"
)
REFERENCES = st.sampled_from(["#", "#/properties/a", "#/definitions/a", "#/oneOf/0", "#/none", "other.json"])


def _with(inner):
    entries = st.one_of(
        st.tuples(st.sampled_from(PLAIN.split()), JUNK),
        st.tuples(st.just("type"), KINDS | st.lists(KINDS, max_size=3)),
        st.tuples(st.just("$ref"), REFERENCES),
        st.tuples(st.sampled_from(["items", "additionalProperties", "not"]), inner),
        st.tuples(st.sampled_from(["oneOf", "anyOf", "allOf", "items"]), st.lists(inner, max_size=3)),
        st.tuples(
            st.sampled_from(["properties", "patternProperties", "definitions"]),
            st.dictionaries(NAMES, inner, max_size=3) | st.just([]),
        ),
    )
    return st.lists(entries, max_size=6).map(dict)


# WordPress registers any array as a schema, so these go well beyond what it can evaluate.
SCHEMAS = _with(st.recursive(_with(JUNK), lambda inner: _with(inner | JUNK), max_leaves=8))


def positions(schema):
    if isinstance(schema, dict):
        yield schema
        inner = [schema.get(key) for key in ("items", "additionalProperties", "not")]
        inner += [each for key in ("oneOf", "anyOf", "allOf") for each in schema.get(key, ())]
        inner += [
            v
            for key in ("properties", "patternProperties", "definitions")
            for v in schema.get(key, {}).values()
        ]
        for each in inner:
            yield from positions(each)


@settings(max_examples=300)
@given(SCHEMAS)
def test_any_schema_is_listed_as_valid_2020_12(schema):
    check(portable(schemas.tool_input(schema)))


async def test_the_gateways_own_schemas_keep_to_the_same_rules(hub_for, stand_in):
    site = await stand_in(plugins={CALENDAR_PLUGIN: "6.17.2"})
    tools = await (await (await hub_for(site, notes=True)).connect()).tools()
    assert {"lit-events-update", "lit-menus-update", "lit-notes-create"} <= tools.keys()
    for tool in tools.values():
        check(tool["inputSchema"])


@pytest.mark.parametrize("endpoint", ["mcp/mcp-adapter-default-server", "lab/mcp"])
async def test_a_schema_is_listed_as_gemini_takes_it_and_admits_the_same_values(hub_for, site, endpoint):
    fields = {
        "size": {"type": "string", "enum": ["", "s", "l"], "description": "Empty for any"},
        "tags": {"type": ["array", "null"], "items": {"type": ["integer", "string"], "minimum": 1}},
        "colour": {"type": ["string", "null"], "enum": ["red", None]},
        "stars": {"type": "integer", "enum": [1, 2]},
    }
    schema = {"type": "object", "properties": fields}
    site.abilities = [Ability("lab/echo", "", lambda values: {"got": values}, input_schema=schema)]
    client = await (await hub_for(site, endpoint=endpoint)).connect()
    listed = (await client.tools())["lab-echo"]["inputSchema"]
    check(listed)
    assert "Empty for any" in str(listed) and listed["properties"]["stars"]["description"] == "One of: 1, 2."
    for key in ("size", "tags", "colour"):
        assert listed["properties"][key].keys() == {"anyOf"}
        for value in ("", "s", "red", None, 0, [], [0], [1, "a"], [None]):
            before, after = (Draft202012Validator(each).is_valid({key: value}) for each in (schema, listed))
            assert before == after, (key, value)
    assert await client.data("lab-echo", size="", tags="[1]") == {"got": {"size": "", "tags": [1]}}


def fields_in(schema):
    yield schema
    items = [schema["items"]] if "items" in schema else []
    for inner in [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *items]:
        yield from fields_in(inner)


def check(listed):
    Draft202012Validator.check_schema(listed, format_checker=Draft202012Validator.FORMAT_CHECKER)
    assert listed["type"] == "object" and isinstance(listed["properties"], dict)
    assert not listed.keys() & {"oneOf", "anyOf", "allOf", "enum", "not"}
    for field in fields_in(listed):
        assert isinstance(field.get("type", ""), str)
        assert all(isinstance(value, str) and value for value in field.get("enum", ()))
    for each in positions(listed):
        assert "array" not in each.get("type", ()) or isinstance(each["items"], dict)
        target = listed
        for key in each.get("$ref", "#").split("/")[1:]:
            target = target[key]


@pytest.mark.parametrize(
    ("stated", "listed"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"maximum": 9, "exclusiveMaximum": False}, {"maximum": 9}),
        ({"exclusiveMinimum": True}, {}),
        ({"type": "array"}, {"type": "array", "items": {}}),
        ({"properties": {"a": {"required": True}}}, {"properties": {"a": {}}, "required": ["a"]}),
    ],
)
def test_wordpress_dialect_keeps_its_meaning(stated, listed):
    assert schemas.repair(stated) == listed


def test_a_root_combinator_becomes_the_fields_of_its_branches():
    branches = [{"properties": {name: {"type": "string"}}, "required": [name]} for name in ("id", "slug")]
    fields = {"id": {"type": "string"}, "slug": {"type": "string"}}
    assert schemas.tool_input({"oneOf": branches}) == {"type": "object", "properties": fields}
