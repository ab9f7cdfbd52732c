"""Abilities over WordPress's own REST routes, which it has from 6.9 on."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import orjson

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.wordpress import facts
from gateway.wordpress.adapter import MAX_ITEMS
from gateway.wordpress.failures import LoginRefused, SiteError
from gateway.wordpress.rest import RestClient, RestRefused

NAMESPACE = "wp-abilities/v1"
MAX_QUERY_LENGTH = 7000  # nginx and Apache take a request line of 8 KB.
MAX_QUERY_DEPTH = 60  # PHP silently drops what is nested deeper than 64,
MAX_QUERY_VALUES = 900  # and every value after the thousandth.
_PER_PAGE = 100
_NAME = re.compile(r"[a-z0-9-]+(/[a-z0-9-]+)+")
_KEY = re.compile(r"[^\[\]\x00\s][^\[\]\x00]*")


async def public_for_mcp(rest: RestClient) -> list[Json]:
    return [each for each in await shown_in_rest(rest) if _is_tool_for_mcp(as_dict(each.get("meta")))]


async def shown_in_rest(rest: RestClient) -> list[Json]:
    """Each as the adapter describes an ability. Empty where the site has no such routes or closes them."""
    found: list[Json] = []
    for page in range(1, MAX_ITEMS // _PER_PAGE + 1):
        query = {"per_page": _PER_PAGE, "page": page}
        listed = dicts_in(await facts.get_if_allowed(rest, f"{NAMESPACE}/abilities", query))
        found += listed
        if len(listed) != _PER_PAGE:
            break
    return [
        {key: value for key, value in entry.items() if key != "_links"}
        for entry in found
        if _NAME.fullmatch(as_text(entry.get("name")))
    ]


def _is_tool_for_mcp(meta: Json) -> bool:
    # From 7.1 on, `public` is the default of each channel's own flag.
    mcp = as_dict(meta.get("mcp"))
    return mcp.get("public", meta.get("public")) is True and mcp.get("type", "tool") == "tool"


async def run(rest: RestClient, name: str, info: Json, value: Any, is_read: bool) -> Any:
    """The ability's output. Raises RestRefused for an error of the ability's or of WordPress's."""
    if not _NAME.fullmatch(name):
        raise SiteError("bad_reply", detail="not an ability's name")
    route, method = f"{NAMESPACE}/abilities/{name}/run", _method(info)
    query = input_query(info, value) | {"_envelope": "1"}  # The envelope makes any output an object.
    if is_read and method == "GET":
        envelope = await rest.get(route, query)
    else:
        # It is sent as a POST whatever its method, because nothing on the way caches or repeats a POST.
        body = {"input": _given(info, value)} if method == "POST" else {}
        envelope = await rest.write("POST", route, body, query | {"_method": method})
    status, output = dig(envelope, "status"), dig(envelope, "body")
    if not isinstance(status, int):
        raise SiteError("bad_reply", not is_read)
    if status == 401:
        raise LoginRefused
    if status >= 300:
        code, message = as_text(dig(output, "code")), as_text(dig(output, "message"))
        raise RestRefused(status, code, message, dig(output, "data"))
    return output


def input_query(info: Json, value: Any) -> dict[str, str]:
    """WordPress reads the input of a GET or DELETE from the URL. Refuses what would not arrive whole."""
    if _method(info) == "POST" or _given(info, value) is None:
        return {}
    query = dict(_flattened("input", value, 0))
    if len(query) > MAX_QUERY_VALUES or len(urlencode(query)) > MAX_QUERY_LENGTH:
        limits = f"{MAX_QUERY_VALUES} values and {MAX_QUERY_LENGTH:,} encoded characters"
        raise invalid("input", f"travels in a URL, which holds at most {limits}", "Send less at a time.")
    return query


def _method(info: Json) -> str:
    hints = as_dict(dig(info, "meta", "annotations"))
    if hints.get("readonly"):
        return "GET"
    return "DELETE" if hints.get("destructive") and hints.get("idempotent") else "POST"


def _given(info: Json, value: Any) -> Any:
    """An ability without a schema refuses any input, and one with a default takes that for none."""
    schema = as_dict(info.get("input_schema"))
    return None if value == {} and (not schema or "default" in schema) else value


def _flattened(name: str, value: Any, depth: int) -> Iterator[tuple[str, str]]:
    if value is None or depth > MAX_QUERY_DEPTH:
        raise invalid("input", f"travels in a URL, which holds no null and at most {MAX_QUERY_DEPTH} levels")
    if isinstance(value, dict | list):
        if not value:
            yield name, ""  # WordPress reads this as an empty list or object.
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            if not _KEY.fullmatch(str(key)):
                raise invalid("input", "travels in a URL, where a key has no bracket and is not blank")
            yield from _flattened(f"{name}[{key}]", inner, depth + 1)
    elif isinstance(value, bool):
        yield name, str(int(value))  # An ability may get the text as it is, and "false" is true to PHP.
    else:
        yield name, value if isinstance(value, str) else orjson.dumps(value).decode()
