"""The type of a site's Additional CSS, which classic themes and block themes keep in different places."""

from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import as_text
from gateway.common.messages import Message
from gateway.content.companion.paths import Setting
from gateway.markup import marks
from gateway.markup.marks import Mark
from gateway.wordpress.client import SiteClient


class Css(Setting):
    async def check(self, client: SiteClient, argument: str, value: Any) -> None:
        if "</style" in as_text(value).lower():
            raise invalid(argument, Message("must be CSS without tags around it"))

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return marks.of_css(as_text(value))
