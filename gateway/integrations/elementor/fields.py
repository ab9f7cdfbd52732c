"""A page built with Elementor. Visitors see its JSON; `content` is a copy that only search reads."""

import asyncio
from collections.abc import Sequence
from typing import Any

import orjson

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_text
from gateway.content import rights, safe_markup
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.content.posts.post_fields import FieldGroup
from gateway.integrations.elementor import cache as elementor_cache
from gateway.markup import builder_edits as elementor_text
from gateway.markup.builder_edits import DATA
from gateway.markup.forms import Form
from gateway.markup.values import builder_strings

_MODE = "meta._elementor_edit_mode"


class Elementor(FieldGroup):
    prefixes = ("meta._elementor_",)

    async def describe(self, item: Item, described: Json) -> None:
        fields = described["fields"]
        for name in [name for name in fields if name.startswith("_elementor_") and not fields[name]]:
            del fields[name]
        if "_elementor_data" in fields:
            described["on_request"] = ["_elementor_data"]
        if is_built(item.state):
            texts = await asyncio.to_thread(elementor_text.texts_of, item.state[DATA])
            described |= {"builder": "elementor", "content": "\n".join(each.text for each in texts)}

    def texts(self, item: Item) -> dict[str, Form]:
        return {DATA: Form.JSON} if is_built(item.state) else {}

    def form(self, key: str) -> Form:
        return Form.JSON if key == DATA else Form.PLAIN

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        """For some roles Elementor encodes the JSON anew."""
        return key == DATA and (elements := _elements(sent)) is not None and elements == _elements(stored)

    def replaced(self, current: Item, pairs: Sequence[tuple[str, str]]) -> Json | None:
        if not is_built(current.state):
            return None
        return elementor_text.replaced(current.state, pairs)

    async def check(self, step: Step) -> list[str]:
        values, is_undo = step.values, step.undoes is not None
        if "content" in values and DATA not in values and is_built(step.result) and not is_undo:
            raise invalid(
                "content",
                "this page is built with Elementor, and visitors do not see its content field",
                "Use `replace` on the texts that lit-content-get shows.",
            )
        if DATA in values:
            if not is_undo and (values[DATA] or step.result.get(_MODE)) and _elements(values[DATA]) is None:
                hint = "Use `replace`, which keeps the JSON whole."
                raise invalid("fields._elementor_data", "is not a JSON list of elements, in a string", hint)
            strings = await asyncio.to_thread(list, builder_strings(as_text(values[DATA])))
            await safe_markup.check_fields_survive(step, [each.text for each in strings])
        if step.current is None or not elementor_cache.edits_layout(values):
            return []
        if not elementor_cache.is_live(step.result):
            return ["If this draft has been previewed, Elementor may show that preview for up to a day."]
        may_clear = await rights.has(self.client, elementor_cache.MAY_CLEAR)
        return [] if may_clear else [elementor_cache.STALE.format("This account may not clear it.")]


def is_built(state: Json) -> bool:
    """Without elements, Elementor shows `content`."""
    return state.get(_MODE) == "builder" and as_text(state.get(DATA)).strip() not in ("", "[]")


def _elements(data: Any) -> list[Any] | None:
    try:
        elements = orjson.loads(data)
    except orjson.JSONDecodeError:
        return None
    is_list = isinstance(elements, list)
    return (
        elements
        if is_list and all(isinstance(each, dict) and "elType" in each for each in elements)
        else None
    )
