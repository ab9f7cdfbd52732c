"""The optional plugin in `companion/`: whether a site has it, and its routes."""

import contextlib
from collections.abc import Iterator

from gateway.common.errors import Busy, Conflict, Forbidden, GatewayError, NotFound
from gateway.common.jsonio import Json, as_dict, as_text, dig
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.wordpress.client import SiteClient
from gateway.wordpress.facts import get_if_allowed
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestClient, RestRefused
from gateway.wordpress.site import Query

NAMESPACE = "lit/v1"
NOT_ACTIVE = Message("That takes the companion plugin, which is not active on this site.")
_CACHE = "companion"
_IN_WP_ADMIN = "Tell the user to make this change in wp-admin."


class Missing(NotFound):
    def __init__(self) -> None:
        super().__init__(NOT_ACTIVE, "Tell the user. The site's operator can install or activate it.")


class Filtered(Forbidden):
    """`texts` has the title, content or excerpt as WordPress's filter would leave it."""

    def __init__(self, texts: Json) -> None:
        super().__init__(
            Message("WordPress or the plugin would alter this text when this account saves it."),
            f"Leave out the markup, and write & as &amp;. Otherwise: {_IN_WP_ADMIN}",
        )
        self.texts = texts


def open_in_editor(item: str, name: str) -> Busy:
    return Busy(
        Message(
            "{item} is open in the editor of {name}, which would save over this change. Nothing was written.",
            item=item,
            name=printable(name, 60),
        ),
        "Ask them to close it, and try again. WordPress keeps the lock for up to 150 seconds.",
    )


async def version(rest: RestClient) -> str | None:
    """It needs no login."""
    index = await get_if_allowed(rest, NAMESPACE, {"_fields": "version"})
    return printable(as_text(dig(index, "version")), 30) or None


async def status(client: SiteClient) -> Json:
    """Empty without the plugin, and where a firewall or a security plugin closes it to this account."""
    return await client.cached(_CACHE, _load) if NAMESPACE in await client.namespaces() else {}


async def is_active(client: SiteClient) -> bool:
    return bool(await status(client))


async def require(client: SiteClient) -> None:
    """It asks the site, since the plugin may have been switched on or off a moment ago."""
    if (now := await _load(client)) != await status(client):
        forget(client)
    if not now:
        raise Missing


def forget(client: SiteClient) -> None:
    for name in ("components", _CACHE):
        client.session.caches[name].expire()


async def read(client: SiteClient, route: str, query: Query | None = None) -> Json:
    with _explaining(client, ""):
        return _as_reply(await client.rest.get(f"{NAMESPACE}/{route}", query), False)


async def write(client: SiteClient, route: str, body: Json, item: str = "") -> Json:
    """`item` is the label of what is written."""
    with _explaining(client, item):
        return _as_reply(await client.rest.write("POST", f"{NAMESPACE}/{route}", body), True)


async def rehearse(client: SiteClient, route: str, body: Json, item: str) -> None:
    """Raises as the write would."""
    with _explaining(client, item):
        await client.rest.ask(f"{NAMESPACE}/{route}", body | {"rehearse": True})


async def _load(client: SiteClient) -> Json:
    found = as_dict(await get_if_allowed(client.rest, f"{NAMESPACE}/status", {}))
    return found if "version" in found else {}


def _as_reply(value: object, may_have_run: bool) -> Json:
    if not isinstance(value, dict):
        raise SiteError("bad_reply", may_have_run, "not from the companion")
    return value


@contextlib.contextmanager
def _explaining(client: SiteClient, item: str) -> Iterator[None]:
    try:
        yield
    except RestRefused as refusal:
        if refusal.wp_code == "rest_no_route":
            forget(client)
        raise _explained(refusal, item) from None


def _explained(refusal: RestRefused, item: str) -> GatewayError:
    match refusal.wp_code:
        case "rest_no_route":
            return Missing()
        case "lit_locked":
            return open_in_editor(item, as_text(refusal.data.get("open_by")))
        case "lit_filtered":
            return Filtered(as_dict(refusal.data.get("filtered")))
        case "lit_changed":
            changed = Message("Someone changed {item} just before this write.", item=item)
            return Conflict(changed, "Read it again, and make the edit anew.")
        case "lit_secret":
            return Forbidden(Message("The text looks like a password or a key."), _IN_WP_ADMIN)
        case "lit_unreadable":
            return unreadable(item)
    return refusal


def unreadable(item: str) -> Forbidden:
    return Forbidden(
        Message("{item} is stored in a form that cannot be written back byte for byte.", item=item),
        f"{_IN_WP_ADMIN} One save there often mends that.",
    )
