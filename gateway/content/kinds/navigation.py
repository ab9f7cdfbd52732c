"""The menus of a block theme. Each is a post whose content is link blocks."""

import asyncio
from dataclasses import replace
from typing import Any

from gateway.common.jsonio import Json
from gateway.common.messages import Message, with_hint
from gateway.common.translation import _
from gateway.content.item import Item
from gateway.content.kind import EDIT_THEME, Shown, Step
from gateway.content.kinds.posts import Posts
from gateway.content.menus import tree
from gateway.content.post_types import PostType
from gateway.content.standard_fields import CONTENT
from gateway.content.value_types import Markup
from gateway.markup.marks import Mark
from gateway.wordpress.client import SiteClient

NAVIGATION = "wp_navigation"


class _Links(Markup):
    def for_pages(self) -> Json:
        return {"type": "menu"}

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return await asyncio.to_thread(tree.marks_of, value, {})


class Navigation(Posts):
    name = NAVIGATION
    label = _("Menu")
    fields = tuple(replace(each, type=_Links()) if each is CONTENT else each for each in Posts.fields)
    rule = EDIT_THEME
    capability = "edit_theme_options"

    def __init__(self, client: SiteClient) -> None:
        super().__init__(client, PostType(NAVIGATION, "wp/v2/navigation", (), ""))
        self.is_searched_by_default = False

    @classmethod
    async def offered(cls, client: SiteClient) -> "list[Navigation]":
        return [cls(client)]

    def link_of(self, reply: Json) -> str:
        return f"{self.client.site.url}/"

    def shown(self, item: Item) -> Shown | None:
        return Shown() if item.state["status"] == "publish" else None

    async def notices(self, item: Item) -> list[str]:
        return []

    async def check(self, step: Step) -> list[str]:
        warnings = await super().check(step)
        if step.current and step.values.keys() & {"status", "date"}:
            warnings.append(
                with_hint(
                    Message(
                        "A header that names no menu shows the newest published one, so visitors may now see another."
                    ),
                    "lit-menus-list tells which is in use.",
                )
            )
        return warnings
