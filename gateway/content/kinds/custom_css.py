"""The Customizer's Additional CSS. Its id is the active theme's folder."""

import hashlib
from collections.abc import Sequence

from gateway.common.errors import NotFound
from gateway.common.jsonio import Json, as_text
from gateway.common.messages import Message
from gateway.common.translation import _
from gateway.content import names, rights
from gateway.content.css import Css
from gateway.content.fields import Field, as_words
from gateway.content.item import Item, ItemId
from gateway.content.kind import EDIT_THEME, Kind, Scanned, Written
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient
from gateway.wordpress.rest import RestRefused


class CustomCss(Kind):
    name = "custom_css"
    label = _("Additional CSS")
    rule = EDIT_THEME
    capability = "edit_theme_options"
    fields = (Field("content", Css(), _("Additional CSS"), place=(), closed=()),)
    needs_companion = True

    @classmethod
    async def offered(cls, client: SiteClient) -> "Sequence[Kind]":
        return [cls(client)] if await companion.is_active(client) else []

    async def read(self, item_id: ItemId) -> Item:
        (item,) = (await self.scan()).items
        if item.id != item_id:
            raise NotFound(Message("Only the active theme's CSS can be edited."), f"Its id is {item.id}.")
        return item

    async def scan(self) -> Scanned:
        action = Message("see the Additional CSS")
        await rights.require(self.client, self.capability, action)
        try:
            return Scanned([self._item(await companion.read(self.client, "css"))])
        except RestRefused as refusal:
            raise rights.lacking("edit_css", action) if refusal.status == 403 else refusal from None

    async def write(self, current: Item, values: Json) -> Written:
        held = hashlib.sha256(current.state["content"].encode()).hexdigest()
        body = {"theme": current.id, "if": held, "css": values["content"]}
        return Written(self._item(await companion.write(self.client, "css", body, current.label)))

    def _item(self, reply: Json) -> Item:
        theme = as_text(reply.get("theme"))
        title, css = as_words(theme), reply.get("css")
        if not isinstance(css, str):
            raise companion.unreadable(names.of_item(self.name, theme, title))
        return Item(
            self.name, theme, title, f"{self.client.site.url}/", {"content": css}, fields=self.declared
        )
