"""The site's title, tagline, front page and the few other settings that are safe to change."""

import asyncio
import html
import zoneinfo

from gateway.common.errors import NotFound, invalid
from gateway.common.jsonio import Json, as_dict, dig
from gateway.content import rights
from gateway.content.item import Item, ItemId, within
from gateway.content.kind import Kind, Scanned, Step, Written
from gateway.content.kinds import attachments
from gateway.markup.forms import Form
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused

SITE = "site"
_ROUTE = "wp/v2/settings"
_ESCAPED = ("title", "description")
_PAGES = ("page_on_front", "page_for_posts")
_PICTURES = ("site_logo", "site_icon")
# Never `url` or `email`: the one locks everybody out, and the other hands the site over.
_SAFE = (
    *(*_ESCAPED, "show_on_front", *_PAGES, *_PICTURES),
    *("posts_per_page", "timezone", "date_format", "time_format", "start_of_week", "default_comment_status"),
)


class Settings(Kind):
    name = "wp_settings"
    rule = "lit/edit-settings"
    capability = "manage_options"
    text_fields = {f"field.{key}": Form.PLAIN for key in _ESCAPED}

    async def read(self, item_id: ItemId) -> Item:
        if item_id != SITE:
            raise NotFound(f"The only id of {self.name} is {SITE}.", "Correct the id and call again.")
        try:
            return self._item(await self.client.rest.get(_ROUTE))
        except RestRefused as refusal:
            raise (
                rights.lacking("manage_options", "see its settings") if refusal.status == 403 else refusal
            ) from None

    async def scan(self) -> Scanned:
        return Scanned([await self.read(SITE)])

    async def plan(self, current: Item | None, arguments: Json) -> list[Step]:
        fields = dict(arguments.get("fields", {}))
        if "title" in arguments:
            fields.setdefault("title", arguments["title"])
        if fields.get("page_on_front"):
            fields.setdefault("show_on_front", "page")  # Without it, WordPress ignores the page.
        others = {key: value for key, value in arguments.items() if key != "title"}
        return await super().plan(current, others | {"fields": fields})

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        changed, result = within(step.values, "field."), within(step.result, "field.")
        for key, value in changed.items():
            await self._check_value(key, value, is_undo=step.undoes is not None)
        # Without a front page WordPress shows the posts, so undo may return to that.
        is_harmless = step.undoes is not None and not result.get("page_on_front")
        if changed.keys() & {"show_on_front", *_PAGES} and not is_harmless:
            await self._check_home_page(dict.fromkeys(("show_on_front", *_PAGES)) | result)
            if result["show_on_front"] == "posts" and any(changed.get(key) for key in _PAGES):
                return ["While show_on_front is posts, page_on_front and page_for_posts have no effect."]
        return []

    async def shown(self, key: str, value: object) -> object:
        if key.removeprefix("field.") in _PICTURES and value:
            return await attachments.picture(self.client, value)
        if key.removeprefix("field.") in _PAGES and value:
            return f"{dig(await self._page(value), 'title', 'raw') or '?'} (page {value})"
        return value

    async def write(self, current: Item, values: Json) -> Written:
        return Written(
            self._item(await self.client.rest.write("POST", _ROUTE, within(values, "field.")), True)
        )

    async def _check_value(self, key: str, value: object, is_undo: bool) -> None:
        name = f"fields.{key}"
        if key in (*_PAGES, *_PICTURES, "posts_per_page") and value is not None and type(value) is not int:
            raise invalid(name, "must be a whole number")
        if key in _PICTURES and value:
            await attachments.require_picture(self.client, value, name)
        if is_undo:
            return
        if value is None and key not in _PICTURES:  # WordPress would delete the option.
            raise invalid(name, "needs a value")
        if key == "posts_per_page" and isinstance(value, int) and not 1 <= value <= 1000:
            raise invalid(name, "must be from 1 to 1000")
        if key == "timezone" and str(value) not in await asyncio.to_thread(zoneinfo.available_timezones):
            raise invalid(name, "must be a zone's name, such as Europe/Berlin")

    async def _check_home_page(self, result: Json) -> None:
        """WordPress accepts any of this, and the home page is then a 404."""
        if result["show_on_front"] not in ("page", "posts"):
            raise invalid("fields.show_on_front", "must be page or posts")
        if result["show_on_front"] == "posts":
            return
        if not result["page_on_front"]:
            raise invalid("fields.page_on_front", "is needed while show_on_front is page")
        if result["page_on_front"] == result["page_for_posts"]:
            raise invalid("fields.page_for_posts", "cannot be the front page too")
        for key in (key for key in _PAGES if result[key]):
            if dig(await self._page(result[key]), "status") != "publish":
                raise invalid(
                    f"fields.{key}", f"{result[key]} is not a published page", "Publish the page first."
                )

    async def _page(self, page_id: object) -> Json:
        try:
            query = {"context": "edit", "_fields": "status,title"}
            return as_dict(await self.client.rest.get(f"wp/v2/pages/{page_id}", query))
        except RestRefused:
            return {}

    def _item(self, reply: object, may_have_run: bool = False) -> Item:
        if not isinstance(reply, dict) or "title" not in reply:
            raise SiteError("bad_reply", may_have_run, "not the settings")
        values = {key: reply[key] for key in _SAFE if key in reply}
        values |= {key: html.unescape(values[key]) for key in _ESCAPED if isinstance(values.get(key), str)}
        state = {f"field.{key}": value for key, value in values.items()}
        return Item(self.name, SITE, "Settings", f"{self.client.site.url}/", state)
