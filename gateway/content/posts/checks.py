"""What saving a post can break, found out before it is saved."""

import contextlib
from datetime import UTC, datetime

from yarl import URL

from gateway.common import clock
from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json, as_text, dicts_in, dig
from gateway.content import rights, safe_markup
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.content.kinds import attachments
from gateway.content.posts.dates import UNPUBLISHED
from gateway.content.rest_kind import RestKind
from gateway.wordpress.rest import RestRefused

_FRESH_SECONDS = 24 * 3600


async def check(kind: RestKind, step: Step) -> list[str]:
    current, values = step.current, step.values
    await safe_markup.check_filter(step)
    if values.get("featured_media"):
        await attachments.require_picture(kind.client, values["featured_media"], "featured_media")
    if values.get("parent") and step.undoes is None:
        await _check_parent(kind, step)
    if current is None:
        return []
    if "status" in values:
        _check_right_to_publish(current, values["status"])
        await _check_not_front_page(kind, current)
    warnings = []
    if values.get("status") == "trash":
        warnings += await _lost_comments(kind, current) + await _moved_children(kind, current)
    elif "status" in values and current.state["status"] == "trash":
        warnings += await _comments_left_in_the_trash(kind, current)
    if current.state["status"] == step.result["status"] == "publish" and values.keys() & {"slug", "parent"}:
        warnings += _old_address(current)
    return warnings


async def others_autosaves(kind: RestKind, item: Item) -> list[str]:
    """The only sign over REST that somebody has the editor open."""
    query = {"_fields": "author,modified,modified_gmt"}
    try:
        autosaves = dicts_in(await kind.client.rest.get(f"{kind.route_of(item.id)}/autosaves", query))
    except GatewayError:
        return []
    recent = datetime.fromtimestamp(clock.now() - _FRESH_SECONDS, UTC).isoformat()
    return [
        f"Another user (id {each.get('author')}) has unsaved edits to {item.label} from "
        f"{as_text(each.get('modified'))[:19]}. If they save, they overwrite changes made here."
        for each in autosaves[:5]
        if each.get("author") != kind.client.user_id
        and as_text(each.get("modified_gmt")) > recent
        and (
            as_text(each.get("modified")) >= item.facts["modified"]
            or _is_minutes_old(each.get("modified_gmt"))
        )
    ]


def _is_minutes_old(moment: object) -> bool:
    return as_text(moment) > datetime.fromtimestamp(clock.now() - 600, UTC).isoformat()


def _check_right_to_publish(current: Item, status: str) -> None:
    if status not in (*UNPUBLISHED, "trash") and "wp:action-publish" not in current.facts["links"]:
        raise rights.lacking(f"publish_{current.type}s", f"publish {current.label}")


async def _check_not_front_page(kind: RestKind, current: Item) -> None:
    """The trash resets the setting for good, and a draft there makes the home page a 404."""
    if current.type != "page" or current.state["status"] != "publish":
        return
    index = await kind.client.rest.get("", {"_fields": "home,page_on_front,page_for_posts"})
    # Before 6.8 the index does not name the pages, but the front page's link is the home address.
    is_home = current.link.rstrip("/") == as_text(dig(index, "home")).rstrip("/")
    if is_home or current.id in (dig(index, "page_on_front"), dig(index, "page_for_posts")):
        role = "front page" if is_home or current.id == dig(index, "page_on_front") else "page for posts"
        hint = "First choose another one: lit-content-update with type wp_settings."
        raise invalid("status", f"{current.label} is the site's {role}, and must stay published", hint)


async def _check_parent(kind: RestKind, step: Step) -> None:
    """WordPress takes the id of any post, and the item's address is then a 404."""
    parent_id = step.values["parent"]
    if step.current and parent_id == step.current.id:
        raise invalid("parent", "cannot be the item itself")
    try:
        parent = await kind.client.rest.get(kind.route_of(parent_id), {"_fields": "slug"})
    except RestRefused as refusal:
        if refusal.status == 404:
            raise invalid("parent", f"{parent_id} is no {kind.name}") from None
        return
    if step.result["status"] == "publish" and not dig(parent, "slug"):
        problem = "has no address yet, so visitors could not reach what is below it"
        raise invalid("parent", problem, "First publish the parent, or give it a slug.")


async def _moved_children(kind: RestKind, current: Item) -> list[str]:
    query: Json = {"parent": current.id, "per_page": 1, "_fields": "id"}
    with contextlib.suppress(GatewayError):
        if "parent" in current.state and await kind.client.rest.get(kind.route, query):
            return [
                f"The pages below {current.label} stay published, but their addresses change and links to them "
                "break. Give them another parent, or trash them too."
            ]
    return []


async def _lost_comments(kind: RestKind, current: Item) -> list[str]:
    with contextlib.suppress(GatewayError):
        if await kind.client.rest.get("wp/v2/comments", {"post": current.id, "per_page": 1, "_fields": "id"}):
            return [
                f"The comments on {current.label} go to the trash with it, and undo cannot bring them back. "
                "Restoring it in wp-admin does."
            ]
    return []


async def _comments_left_in_the_trash(kind: RestKind, current: Item) -> list[str]:
    query: Json = {"post": current.id, "status": "post-trashed", "per_page": 1, "_fields": "id"}
    with contextlib.suppress(GatewayError):
        if await kind.client.rest.get("wp/v2/comments", query):
            return [
                f"The comments on {current.label} stay hidden: WordPress brings them back only when a post "
                "is restored in wp-admin. To get them, trash it again and restore it there."
            ]
    return []


def _old_address(current: Item) -> list[str]:
    if "parent" not in current.state or URL(current.link).query_string:
        return [f"The address of {current.label} changes. Links to {current.link} should be updated."]
    return [
        f"The address of {current.label} changes, and that of any page below it. "
        f"{current.link} will not redirect, so links to it break."
    ]
