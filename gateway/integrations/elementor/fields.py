"""A page built with Elementor. Visitors see its JSON; `content` is a copy that only search reads."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from gateway.integrations.elementor import cache
from gateway.integrations.elementor.data import is_elements
from gateway.integrations.elementor.tree import with_fresh_ids
from gateway.sdk import (
    META,
    Data,
    Field,
    Item,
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
    closed,
    invalid,
    names,
    reworded,
    rights,
    safe_markup,
)
from gateway.sdk.markup import builder_strings, parsed

_MODE, _DATA = "meta._elementor_edit_mode", "meta._elementor_data"
_CONDITIONS = "meta._elementor_conditions"  # With these, a copy would take its original's place on the site.
_SETTINGS = "meta._elementor_page_settings"
_NO_SETTINGS = (_SETTINGS, "{}")  # REST gives empty settings in this form, but refuses it in a write.
_WORDS = {
    _MODE: {"builder": _("The page builder Elementor")},
    "meta._elementor_template_type": {"wp-page": _("Page"), "wp-post": _("Post")},
}
_LABELS = {
    _MODE: _("Edited with"),
    "meta._elementor_template_type": _("Kind of layout"),
    _SETTINGS: _("Settings of the layout"),
    _CONDITIONS: _("Where the layout is shown"),
}


@dataclass(frozen=True)
class _Worded(Type):
    """It takes any value, and has words for the usual ones."""

    words: dict[str, str]

    def for_pages(self) -> Json:
        return {"choices": self.words}


class Pages(PostFields):
    needs_detection = False
    is_in_meta = True

    async def read(self, posts: list[Post]) -> None:
        for post in posts:
            meta = {META + name: value for name, value in as_dict(post.reply.get("meta")).items()}
            for key in (key for key in meta if key.startswith(cache.PREFIX)):
                post.take(_field(key, _is_built(meta)))

    async def fields_of_new(self, names: Sequence[str]) -> list[Field]:
        keys = [META + name for name in names if (META + name).startswith(cache.PREFIX)]
        return [_field(key, _MODE in keys) for key in keys]

    async def copied(self, source: Item, values: Json, given: Json) -> Json:
        """A page that Elementor does not show may have data from an earlier design, which is not copied."""
        if not _is_built(values) or not is_elements(parsed(values[_DATA])):
            return {key: value for key, value in values.items() if not key.startswith(cache.PREFIX)}
        values = {
            key: value for key, value in values.items() if key != _CONDITIONS and (key, value) != _NO_SETTINGS
        }
        return values | {_DATA: await asyncio.to_thread(with_fresh_ids, values[_DATA])}

    async def check(self, step: Step) -> list[str]:
        values, is_undo = step.values, step.undoes is not None
        if "content" in values and _DATA not in values and _is_built(step.result) and not is_undo:
            raise invalid(
                "content",
                Message("this page is built with Elementor, and visitors do not see its content field"),
                "Use `replace` on the texts that lit-content-get shows, or `blocks`.",
            )
        if _DATA in values:
            elements = parsed(as_text(values[_DATA]))
            if not is_undo and (values[_DATA] or step.result.get(_MODE)) and not is_elements(elements):
                hint = "Use `replace`, which keeps the JSON whole."
                raise invalid(
                    names.of_argument(_field(_DATA, True)),
                    reworded("is not a JSON list of elements, in a string", Message("would be damaged")),
                    hint,
                )
            strings = await asyncio.to_thread(list, builder_strings(as_text(values[_DATA])))
            await safe_markup.check_fields_survive(step, [each.text for each in strings])
        if step.current is None or not cache.edits_layout(values) or closed.row_of(step.current):
            return []
        if not cache.is_live(step.result):
            return [
                Message("If this draft has been previewed, Elementor may show that preview for up to a day.")
            ]
        if await rights.has(self.client, cache.MAY_CLEAR):
            return []
        return [Message("{advice} This account may not clear it.", advice=cache.ElementCache.advice)]


def _field(key: str, is_built: bool) -> Field:
    if key == _DATA:
        return Field(key, Layout("elementor", is_built), _("Layout and text"), is_internal=True)
    value_type = Data() if key == _SETTINGS else _Worded(_WORDS.get(key, {}))
    return Field(key, value_type, _LABELS.get(key, ""), is_internal=True)


def _is_built(state: Json) -> bool:
    """Without elements, Elementor shows `content`."""
    return state.get(_MODE) == "builder" and as_text(state.get(_DATA)).strip() not in ("", "[]")
