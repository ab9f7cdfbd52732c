"""The forgery check of the portal, the staff pages and the console."""

import hmac
from collections.abc import Container

from aiohttp import web
from multidict import MultiDict

from gateway.common.text import digest
from gateway.web.requests import BadRequest, read_form


class ForeignForm(BadRequest):
    def __init__(self) -> None:
        super().__init__(
            "Nothing was done, as this form is out of date or was sent from another page. Reload its page.",
            403,
        )


async def read_own_form(request: web.BaseRequest, token: str, typed: Container[str] = ()) -> MultiDict[str]:
    """A form from a page that was given `token`. Another page can post here, but cannot read that."""
    # Same-site is not enough, because that includes every other port and subdomain.
    if request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin":
        raise ForeignForm
    form = await read_form(request, typed)
    if not hmac.compare_digest(digest(form.get("token", "")), digest(token)):
        raise ForeignForm
    return form
