"""A page built with Elementor. Visitors see its JSON; `content` is a copy that only search reads."""

import asyncio
from collections.abc import Sequence
from typing import Any

from gateway.integrations.elementor import cache
from gateway.sdk import (
    META,
    Field,
    Json,
    Layout,
    Message,
    Post,
    PostFields,
    Step,
    Type,
    _,
    as_dict,
    as_text,
    invalid,
    names,
    reworded,
    rights,
    safe_markup,
)
from gateway.sdk.markup import builder_strings, parsed

_MODE, _DATA = "meta._elementor_edit_mode", "meta._elementor_data"
_LABELS = {
    _MODE: _("Edited with"),
    "meta._elementor_template_type": _("Kind of layout"),
    "meta._elementor_page_settings": _("Settings of the layout"),
    "meta._elementor_conditions": _("Where the layout is shown"),
}


class Pages(PostFields):
    needs_detection = False

    async def read(self, posts: list[Post]) -> None:
        for post in posts:
            meta = {META + name: value for name, value in as_dict(post.reply.get("meta")).items()}
            for key in (key for key in meta if key.startswith(cache.PREFIX)):
                post.take(_field(key, _is_built(meta)))

    async def fields_of_new(self, names: Sequence[str]) -> list[Field]:
        return [_field(META + name, False) for name in names if (META + name).startswith(cache.PREFIX)]

    async def check(self, step: Step) -> list[str]:
        values, is_undo = step.values, step.undoes is not None
        if "content" in values and _DATA not in values and _is_built(step.result) and not is_undo:
            raise invalid(
                "content",
                Message("this page is built with Elementor, and visitors do not see its content field"),
                "Use `replace` on the texts that lit-content-get shows.",
            )
        if _DATA in values:
            if not is_undo and (values[_DATA] or step.result.get(_MODE)) and not _is_elements(values[_DATA]):
                hint = "Use `replace`, which keeps the JSON whole."
                raise invalid(
                    names.of_argument(_field(_DATA, True)),
                    reworded("is not a JSON list of elements, in a string", Message("would be damaged")),
                    hint,
                )
            strings = await asyncio.to_thread(list, builder_strings(as_text(values[_DATA])))
            await safe_markup.check_fields_survive(step, [each.text for each in strings])
        if step.current is None or not cache.edits_layout(values):
            return []
        if not cache.is_live(step.result):
            return [
                Message("If this draft has been previewed, Elementor may show that preview for up to a day.")
            ]
        may_clear = await rights.has(self.client, cache.MAY_CLEAR)
        return (
            []
            if may_clear
            else [Message("{advice} This account may not clear it.", advice=cache.ElementCache.advice)]
        )


def _field(key: str, is_built: bool) -> Field:
    if key == _DATA:
        return Field(key, Layout("elementor", is_built), _("Layout and text"), is_internal=True)
    return Field(key, Type(), _LABELS.get(key, ""), is_internal=True)


def _is_built(state: Json) -> bool:
    """Without elements, Elementor shows `content`."""
    return state.get(_MODE) == "builder" and as_text(state.get(_DATA)).strip() not in ("", "[]")


def _is_elements(data: Any) -> bool:
    elements = parsed(as_text(data))
    return isinstance(elements, list) and all(
        isinstance(each, dict) and "elType" in each for each in elements
    )
