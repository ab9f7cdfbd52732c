"""The site's title, tagline, front page and the few other settings that are safe to change."""

import asyncio
import zoneinfo
from typing import Any

from gateway.common.errors import NotFound, invalid
from gateway.common.jsonio import Json, as_dict, dig
from gateway.common.messages import Message, reworded
from gateway.common.translation import _
from gateway.content import planned, rights
from gateway.content.fields import Field, Fields
from gateway.content.item import Item, ItemId, within
from gateway.content.kind import Kind, Scanned, Step, Written
from gateway.content.value_types import Choice, Given, Integer, Picture, Reference, Text, Type
from gateway.markup import marks
from gateway.markup.marks import Mark
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused

SITE = "site"
_ROUTE = "wp/v2/settings"
_PAGES = ("page_on_front", "page_for_posts")
_DAYS = (_("Sunday"), _("Monday"), _("Tuesday"), _("Wednesday"), _("Thursday"), _("Friday"), _("Saturday"))


class _Zone(Type):
    def for_pages(self) -> Json:
        return {"type": "time-zone"}

    async def parse(self, value: Any, given: Given) -> Any:
        if str(value) not in await asyncio.to_thread(zoneinfo.available_timezones):
            raise given.invalid("must be a zone's name, such as Europe/Berlin")
        return value


class _Format(Text):
    def for_pages(self) -> Json:
        return {"type": "date-format"}

    def searched_as(self, value: Any) -> None:
        return None


class _Page(Reference):
    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        """WordPress names the page in a class of its body."""
        return list(marks.of_text(f"page-id-{value}")) if value else []


class Settings(Kind):
    name = "wp_settings"
    label = _("Settings")
    rule = "lit/edit-settings"
    capability = "manage_options"
    # Never `url` or `email`: the one locks everybody out, and the other hands the site over.
    fields = (
        Field("field.title", Text(is_escaped=True), _("Site title"), aliases=["title"]),
        Field("field.description", Text(is_escaped=True), _("Tagline")),
        Field(
            "field.show_on_front",
            Choice({"page": _("A page"), "posts": _("The latest posts")}),
            _("The home page shows"),
        ),
        Field("field.page_on_front", _Page("wp/v2/pages"), _("Front page")),
        Field("field.page_for_posts", Reference("wp/v2/pages"), _("Page for posts")),
        Field("field.site_logo", Picture(), _("Logo")),
        Field("field.site_icon", Picture(), _("Site icon")),
        Field("field.posts_per_page", Integer(1, 1000), _("Posts per page")),
        Field("field.timezone", _Zone(), _("Time zone")),
        Field("field.date_format", _Format(), _("Date format")),
        Field("field.time_format", _Format(), _("Time format")),
        Field("field.start_of_week", Choice(dict(enumerate(_DAYS))), _("The week starts on")),
        Field(
            "field.default_comment_status",
            Choice({"open": _("Allowed"), "closed": _("Not allowed")}),
            _("Comments on new posts"),
        ),
    )

    async def read(self, item_id: ItemId) -> Item:
        if item_id != SITE:
            raise NotFound(f"The only id of {self.name} is {SITE}.", "Correct the id and call again.")
        try:
            return self._item(await self.client.rest.get(_ROUTE))
        except RestRefused as refusal:
            raise (
                rights.lacking("manage_options", Message("see its settings"))
                if refusal.status == 403
                else refusal
            ) from None

    async def scan(self) -> Scanned:
        return Scanned([await self.read(SITE)])

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        steps = await super().plan(current, given)
        if steps[-1].values.get("field.page_on_front"):
            # WordPress ignores the front page while the home page is set to show the latest posts.
            steps[-1].values.setdefault("field.show_on_front", "page")
        return steps

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        changed, result = within(step.values, "field."), within(step.result, "field.")
        # Without a front page WordPress shows the posts, so undo may return to that.
        is_harmless = step.undoes is not None and not result.get("page_on_front")
        if changed.keys() & {"show_on_front", *_PAGES} and not is_harmless:
            await self._check_home_page(dict.fromkeys(("show_on_front", *_PAGES)) | result)
            if result["show_on_front"] == "posts" and any(changed.get(key) for key in _PAGES):
                return [
                    reworded(
                        "While show_on_front is posts, page_on_front and page_for_posts have no effect.",
                        Message(
                            "While the home page shows the latest posts, the choice of a front page and of a page for "
                            "posts has no effect."
                        ),
                    )
                ]
        return []

    async def write(self, current: Item, values: Json) -> Written:
        reply = await self.client.rest.write("POST", _ROUTE, self.declared.body(values))
        return Written(self._item(reply, may_have_run=True))

    async def _check_home_page(self, result: Json) -> None:
        """WordPress accepts any of this, and the home page is then a 404."""
        if result["show_on_front"] != "page":
            return
        if not result["page_on_front"]:
            raise invalid(
                self.argument_name("field.page_on_front"),
                reworded(
                    "is needed while show_on_front is page",
                    Message("is needed while the home page shows a page"),
                ),
            )
        if result["page_on_front"] == result["page_for_posts"]:
            raise invalid(self.argument_name("field.page_for_posts"), Message("cannot be the front page too"))
        for key in (key for key in _PAGES if result[key]):
            if dig(await self._page(result[key]), "status") != "publish":
                problem = reworded(
                    f"{result[key]} is not a published page", Message("is not a published page")
                )
                raise invalid(self.argument_name(f"field.{key}"), problem, "Publish the page first.")

    async def _page(self, page_id: object) -> Json:
        if assumed := planned.item(page_id, "page"):
            return assumed.state
        try:
            query = {"context": "edit", "_fields": "status"}
            return as_dict(await self.client.rest.get(f"wp/v2/pages/{page_id}", query))
        except RestRefused:
            return {}

    def _item(self, reply: object, may_have_run: bool = False) -> Item:
        if not isinstance(reply, dict) or "title" not in reply:
            raise SiteError("bad_reply", may_have_run, "not the settings")
        state = self.declared.read(reply)
        fields = Fields.of(self.declared[key] for key in state)
        return Item(self.name, SITE, "Settings", f"{self.client.site.url}/", state, fields=fields)
