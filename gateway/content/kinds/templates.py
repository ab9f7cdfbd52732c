"""A block theme's templates, and its parts, such as header and footer."""

import contextlib
import re
from dataclasses import replace
from functools import partial

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_text
from gateway.common.messages import Message
from gateway.common.tasks import gather_limited
from gateway.common.translation import _
from gateway.content import safe_markup
from gateway.content.fields import Field
from gateway.content.item import Item
from gateway.content.kind import EDIT_THEME, Scanned, Shown, Step
from gateway.content.paging import Collection
from gateway.content.resource import Resource, raw
from gateway.content.standard_fields import CONTENT
from gateway.content.value_types import Choice

_CUSTOM = "custom"  # The source of a copy in the database. Any other is a file of the theme or a plugin.
_SOURCES = Choice(
    {_CUSTOM: _("A copy of the site's own"), "theme": _("The theme's file"), "plugin": _("A plugin's file")}
)


class _Templates(Resource):
    rule = EDIT_THEME
    capability = "edit_theme_options"
    fields = (
        replace(CONTENT, changes_too=["source"]),
        Field("source", _SOURCES, _("Source"), is_read_only=True),
    )
    facts = ("title", "slug", "_links")
    id_pattern = re.compile(r"\w[\w .@+-]*(/\w[\w .@+-]*)?//[\w%-]+")
    is_paged = False
    shows_blocks = True

    def item_of(self, reply: Json) -> Item:
        title = raw(reply, "title") or as_text(reply.get("slug"))
        return replace(super().item_of(reply), title=title, link=f"{self.client.site.url}/")

    async def scan(self) -> Scanned:
        """The list has no total. Where a cap on queries cuts off copies, it shows the theme's files for them."""
        items = (await super().scan()).items
        copies = sum(item.state["source"] == _CUSTOM for item in items)
        if not copies or not await self._may_be_capped_at(copies):
            return Scanned(items)
        alone = await self.read_many([item.id for item in items if item.state["source"] != _CUSTOM])
        gap = "The site caps its lists, so some that are no file of the theme may be missing."
        return Scanned([alone.get(item.id, item) for item in items], gap)

    async def _may_be_capped_at(self, count: int) -> bool:
        """A forced page size shows in other lists, which give more or fewer than is asked for."""
        asked = 2 if count == 1 else 1

        async def is_capped(route: str) -> bool:
            with contextlib.suppress(GatewayError):
                page = await Collection(self.client.rest, route, {"_fields": "id"}).page({"per_page": asked})
                given = len(page.replies)
                return 0 < given <= count and given != min(asked, page.total or given)
            return False

        return any(
            await gather_limited(2, [partial(is_capped, each) for each in ("wp/v2/pages", "wp/v2/posts")])
        )

    async def check(self, step: Step) -> list[str]:
        warnings = await super().check(step) + await safe_markup.check_content(step)
        await safe_markup.check_filter(step)
        if step.before["source"] != _CUSTOM and step.undoes is None:
            warnings.append(
                Message(
                    "A template or part that was the theme's own file becomes a copy, which updates of the theme "
                    "no longer change. Undo returns it to the file."
                )
            )
        return warnings

    def body(self, current: Item | None, values: Json) -> Json:
        # Writing the old text back would leave the copy in place.
        return (
            {"content": ((current.state if current else {}) | values)["content"]}
            if values.get("source", _CUSTOM) == _CUSTOM
            else {"source": "theme"}
        )


class Templates(_Templates):
    name = "wp_template"
    label = _("Template")
    route = "wp/v2/templates"

    def shown(self, item: Item) -> Shown:
        return Shown(template=as_text(item.facts["slug"]))


class TemplateParts(_Templates):
    name = "wp_template_part"
    label = _("Template part")
    route = "wp/v2/template-parts"

    async def notices(self, item: Item) -> list[str]:
        """Themes bring several headers and footers, and use one of each."""
        templates = (await Templates(self.client).scan()).items
        markup = "".join(each.state["content"] for each in templates + (await self.scan()).items)
        # A pattern, or the PHP of a theme without templates, may take it in.
        if not templates or "wp:pattern " in markup or f':"{item.facts["slug"]}"' in markup:
            return []
        return [
            Message(
                "No template takes in {item}, so visitors do not see it unless a page or plugin shows it.",
                item=item.label,
            )
        ]
