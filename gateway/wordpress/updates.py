"""The companion's routes for updates, and its rescue. A trial is named by the hash of its rescue's token."""

import hashlib
import html
from typing import NamedTuple
from urllib.parse import urlencode

from gateway.common.errors import Busy, Forbidden, GatewayError
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, texts_in
from gateway.common.messages import Message, joined
from gateway.common.text import printable
from gateway.wordpress import companion, php
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestClient, RestRefused, find_json
from gateway.wordpress.site import Site

TRIAL_HEADER = "X-Lit-Trial"  # On a page that WordPress has just made, it names the trial's phase.
PREPARED, INSTALLED = "prepared", "installed"
ROUTE = f"{companion.NAMESPACE}/updates"
_MOST_ITEMS = 1000
_LONGEST_WAIT = 130
_OBSTACLES = {
    "file_changes_forbidden": Message("This site forbids changes to its files (DISALLOW_FILE_MODS)."),
    "network": Message("In a network an update reaches all sites, and the gateway can check only one."),
    "not_writable": Message(
        "WordPress cannot move these files by itself. The host may demand FTP, or keep them read-only."
    ),
    "no_rescue": Message("The rescue for a bad update cannot be put in place or reached on this site."),
    "compiled_code": Message("This host keeps running old PHP code after its files were replaced."),
    "no_right": Message("This WordPress account may not update it."),
    "not_a_plain_folder": Message("It is a single file, a link or a checkout from version control."),
    "loaded_early": Message(
        "It runs before the rescue or as part of it, so a bad update could not be taken back."
    ),
    "incompatible": Message("The new version needs a newer WordPress or PHP."),
    "no_package": Message("Its maker offers this site no download. The licence may have expired."),
    "not_offered": Message("The site no longer has that version to install."),
    "bad_package": Message("The package could not be fetched or unpacked."),
    "other_package": Message("The package holds another version, or has another main file."),
    "disk": Message("Files could not be written or moved. The disk may be full."),
}
_PASSING = {
    "busy": Message("Another update is running on this site."),
    "no_trial": Message("The site has ended this update by itself."),
}
_UNKNOWN = Message("The site cannot make this update.")


class Software(NamedTuple):
    """A plugin, a theme or WordPress itself."""

    type: str
    id: str
    key: str  # A plugin's main file.
    name: str
    version: str
    is_active: bool
    available: str | None
    since: int | None  # When the site first saw an update for this version.
    obstacle: str | None  # Why its files cannot be replaced.
    offer_obstacle: str | None  # Why the available version cannot be had.
    kept: list[str]  # The versions that undo can put back.
    is_automatic: bool  # Whether WordPress updates it by itself.


class Listing(NamedTuple):
    items: list[Software]
    checked_at: int | None  # When WordPress last heard from its sources. None if its last try failed.
    keep_days: int
    trial: str


class Prepared(NamedTuple):
    pages: list[str]
    login: str
    admin: str
    old_code_seconds: int  # For so long PHP may still run files that were replaced.


class Rescue(NamedTuple):
    is_restored: bool
    error: str  # The first fatal error during the trial.


async def is_offered(client: SiteClient) -> bool:
    """Whether the site has the routes, and this account may see them."""
    return bool((await companion.status(client)).get("updates"))


async def listing(rest: RestClient, refresh: bool = False) -> Listing:
    reply = as_dict(await rest.get(ROUTE, {"refresh": 1} if refresh else {}))
    if not isinstance(reply.get("items"), list) or len(reply["items"]) > _MOST_ITEMS:
        raise SiteError("bad_reply", detail="not from the companion")
    items = [_software(each) for each in dicts_in(reply["items"])]
    days = _number(reply.get("keep_days")) or 0
    return Listing(items, _number(reply.get("checked")), days, as_text(reply.get("trial")))


async def prepare(client: SiteClient, token: str, what: Json, item: str) -> Prepared:
    """It changes nothing that runs, and may be repeated with the same token."""
    try:
        reply = await _step(client, "prepare", token, item, what)
    except SiteError as error:
        # Whatever became of the request, the site runs as before. So the error must not say "may have run".
        harmless = SiteError(error.cause)
        harmless.message, harmless.is_passing = error.message, error.is_passing
        harmless.retry_after = error.retry_after
        raise harmless from None
    wait = min(_number(reply.get("old_code_seconds")) or 0, _LONGEST_WAIT)
    return Prepared(
        texts_in(reply.get("pages")), as_text(reply.get("login")), as_text(reply.get("admin")), wait
    )


async def install(client: SiteClient, token: str, item: str) -> None:
    await _step(client, "install", token, item)


async def accept(client: SiteClient, token: str, item: str) -> None:
    await _step(client, "accept", token, item)


async def activate(client: SiteClient, plugin: Software) -> None:
    await client.rest.write("POST", f"wp/v2/plugins/{plugin.key.removesuffix('.php')}", {"status": "active"})


async def rescue(site: Site, token: str) -> Rescue | None:
    """None if anything but the rescue has answered. It needs no login, and nothing of WordPress's plugins."""
    site.end_pause()  # The bad update may be why calls are paused.
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    reply = await site.send("POST", "/", headers, urlencode({"lit_rescue": token}).encode())
    answer = as_dict(find_json(reply, False)) if reply.status == 200 else {}
    if "rescue" not in answer:
        return None
    return Rescue(answer["rescue"] == "restored", printable(php.scrub(as_text(answer.get("error"))), 300))


def trial_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def why(obstacle: str) -> Message:
    return _OBSTACLES.get(obstacle, _UNKNOWN)


def refusal(item: str, cause: str) -> Forbidden:
    return Forbidden(
        Message("{item} cannot be updated. {cause}", item=item, cause=cause), "Tell the user; do not retry."
    )


async def _step(client: SiteClient, step: str, token: str, item: str, more: Json | None = None) -> Json:
    try:
        return await companion.write(
            client, f"updates/{step}", {"rescue": trial_of(token), **(more or {})}, item
        )
    except RestRefused as refused:
        raise _explained(refused, item) from None


def _explained(refused: RestRefused, item: str) -> GatewayError:
    obstacle, detail = (as_text(refused.data.get(key)) for key in ("obstacle", "detail"))
    if obstacle in _PASSING:
        return Busy(_PASSING[obstacle], "Try again.")
    if not obstacle:
        return refused
    return refusal(item, joined(filter(None, [why(obstacle), printable(php.scrub(detail), 300)])))


def _software(row: Json) -> Software:
    def text(key: str) -> str:
        return printable(as_text(row.get(key)), 200)

    return Software(
        text("type"),
        text("id"),
        text("key"),
        printable(html.unescape(text("name")), 100),
        text("version"),
        row.get("active") is True,
        text("available") or None,
        _number(row.get("since")),
        text("obstacle") or None,
        text("offer_obstacle") or None,
        texts_in(row.get("kept")),
        row.get("automatic") is True,
    )


def _number(value: object) -> int | None:
    return value if type(value) is int and 0 <= value < 2**33 else None
