"""Widgets, in the sidebars of a classic theme."""

import re
from dataclasses import replace

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_text, dig
from gateway.common.messages import Message, reworded
from gateway.common.translation import _
from gateway.content import safe_markup
from gateway.content.fields import FIELD, Field, Fields
from gateway.content.item import Item
from gateway.content.kind import EDIT_THEME, UNSEARCHED, Shown, Step
from gateway.content.resource import Resource
from gateway.content.standard_fields import CONTENT
from gateway.content.value_types import Markup, Text, Type

_INACTIVE = "wp_inactive_widgets"
_CLOSED = reworded(
    "this widget's plugin does not open its settings to REST",
    Message("its plugin lets it be edited only in WordPress itself"),
)
_TEXTS = {
    "title": Field("title", Text(), _("Title")),
    "content": CONTENT,
    "caption": Field("field.caption", Markup(), _("Caption")),
    "alt": Field("field.alt", Text(), _("Alternative text")),
    "link_url": Field("field.link_url", Text(), _("Link")),
}


class Widgets(Resource):
    name = "wp_widget"
    label = _("Widget")
    route = "wp/v2/widgets"
    rule = EDIT_THEME
    capability = "edit_theme_options"
    shows_blocks = True
    facts = ("id_base", "sidebar", "instance")  # Not `rendered`, which would run each widget.
    id_pattern = re.compile(r"[\w-]+", re.ASCII)
    is_paged = False

    def item_of(self, reply: Json) -> Item:
        instance = as_dict(dig(reply, "instance", "raw"))
        fields = Fields.of(_field(name, instance) for name in instance)
        state = fields.read(reply)
        facts: Json = {"sidebar": as_text(reply.get("sidebar")), "instance": instance}
        if dig(reply, "instance", "raw") is None:
            facts[UNSEARCHED] = [_CLOSED]
        title = as_text(state.get("title")) or as_text(reply.get("id_base"))
        link = "" if facts["sidebar"] == _INACTIVE else f"{self.client.site.url}/"
        return Item(self.name, reply["id"], title, link, state, facts, fields)

    def row(self, item: Item) -> Json:
        return super().row(item) | {"sidebar": item.facts["sidebar"]}

    async def describe(self, item: Item) -> Json:
        return await super().describe(item) | {"sidebar": item.facts["sidebar"]}

    def shown(self, item: Item) -> Shown | None:
        return Shown() if item.link else None

    async def notices(self, item: Item) -> list[str]:
        if item.facts["sidebar"] == _INACTIVE:
            return [Message("{item} is in no sidebar, so visitors do not see it.", item=item.label)]
        return (
            [Message("{item}: {problem}.", item=item.label, problem=_CLOSED)]
            if UNSEARCHED in item.facts
            else []
        )

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        if current and UNSEARCHED in current.facts:
            raise invalid("id", _CLOSED, "It has to be edited in wp-admin.")
        return await super().plan(current, given)

    async def check(self, step: Step) -> list[str]:
        warnings = await super().check(step) + await safe_markup.check_content(step)
        await safe_markup.check_filter(step)
        return warnings

    def body(self, current: Item | None, values: Json) -> Json:
        """WordPress erases each setting that is not sent."""
        assert current  # noqa: S101
        return {
            "instance": {"raw": current.facts["instance"] | current.fields.body(values)["instance"]["raw"]}
        }


def _field(name: str, instance: Json) -> Field:
    # A text widget calls its content `text`.
    known = _TEXTS.get("content" if name == "text" and "content" not in instance else name)
    field = known if known and isinstance(instance[name], str) else Field(FIELD + name, Type())
    return replace(field, place=("instance", "raw", name))
