"""Widgets, in the sidebars of a classic theme."""

import re

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_text, dig
from gateway.content import safe_markup
from gateway.content.item import Item
from gateway.content.kind import EDIT_THEME, UNSEARCHED, Step
from gateway.content.resource import Resource
from gateway.markup.forms import Form

_INACTIVE = "wp_inactive_widgets"


class Widgets(Resource):
    name = "wp_widget"
    route = "wp/v2/widgets"
    rule = EDIT_THEME
    capability = "edit_theme_options"
    keys = "id,id_base,sidebar,instance"  # Not `rendered`, which would run each widget.
    id_pattern = re.compile(r"[\w-]+", re.ASCII)
    text_fields = {"title": Form.PLAIN, "content": Form.HTML, "field.caption": Form.HTML}
    text_fields |= dict.fromkeys(("field.alt", "field.link_url"), Form.PLAIN)

    async def parse(self, replies: list[Json]) -> list[Item]:
        return [self._item(reply) for reply in replies]

    def row(self, item: Item) -> Json:
        return super().row(item) | {"sidebar": item.facts["sidebar"]}

    async def describe(self, item: Item) -> Json:
        return await super().describe(item) | {"sidebar": item.facts["sidebar"]}

    async def notices(self, item: Item) -> list[str]:
        if item.facts["sidebar"] == _INACTIVE:
            return [f"{item.label} is in no sidebar, so visitors do not see it."]
        return [f"{item.label}: {item.facts[UNSEARCHED]}."] if UNSEARCHED in item.facts else []

    async def plan(self, current: Item | None, arguments: Json) -> list[Step]:
        if current and UNSEARCHED in current.facts:
            raise invalid("id", current.facts[UNSEARCHED], "It has to be edited in wp-admin.")
        return await super().plan(current, arguments)

    async def check(self, step: Step) -> list[str]:
        warnings = await super().check(step) + await safe_markup.check_content(step)
        await safe_markup.check_filter(step)
        return warnings

    def body(self, current: Item | None, values: Json) -> Json:
        """WordPress erases each setting that is not sent."""
        instance = dict(current.facts["instance"] if current else {})
        names = {key: name for name, key in _keys(instance).items()}
        return {"instance": {"raw": instance | {names[key]: value for key, value in values.items()}}}

    def _item(self, reply: Json) -> Item:
        instance = as_dict(dig(reply, "instance", "raw"))
        state = {key: instance[name] for name, key in _keys(instance).items()}
        facts: Json = {"sidebar": as_text(reply.get("sidebar")), "instance": instance}
        if dig(reply, "instance", "raw") is None:
            facts[UNSEARCHED] = "this widget's plugin does not open its settings to REST"
        title = as_text(state.get("title")) or as_text(reply.get("id_base"))
        link = "" if facts["sidebar"] == _INACTIVE else f"{self.client.site.url}/"
        return Item(self.name, reply["id"], title, link, state, facts)


def _keys(instance: Json) -> dict[str, str]:
    """The key in the state for each setting. A text widget calls its content `text`."""
    content = "content" if "content" in instance else "text"
    own = {
        name: key
        for name, key in (("title", "title"), (content, "content"))
        if isinstance(instance.get(name), str)
    }
    return {name: own.get(name, f"field.{name}") for name in instance}
