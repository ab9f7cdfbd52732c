"""What saving a post can break, found out before it is saved."""

from datetime import UTC, datetime

from gateway.common import clock
from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json, as_text, dicts_in, dig
from gateway.common.messages import Message, reworded
from gateway.content import names, planned, rights, safe_markup
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.content.posts import moving, trash
from gateway.content.posts.dates import UNPUBLISHED
from gateway.content.posts.post_fields import Purpose
from gateway.content.resource import Resource
from gateway.wordpress.rest import RestRefused

_OLDEST_AUTOSAVE_SECONDS = 24 * 3600
_STILL_EDITING_SECONDS = 600  # An autosave of at most this age counts even if the post was saved since.


async def check(kind: Resource, step: Step) -> None:
    current, values = step.current, step.values
    await safe_markup.check_filter(step)
    gets_address = "parent" in values or values.get("status") in ("publish", "future")
    if step.result.get("parent") and gets_address and step.undoes is None:
        await _check_parent(kind, step)
    if current is None:
        return
    if "status" in values:
        _check_right_to_publish(current, values["status"])
        await trash.check(kind, step)
    is_public = current.state["status"] == step.result["status"] == "publish"
    if is_public and step.undoes is None and moving.is_moved(step):
        await moving.check_free(kind, step)


async def purpose_of(kind: Resource, page: Item) -> Purpose | None:
    index = await kind.client.rest.get("", {"_fields": "home,page_on_front,page_for_posts"})
    # Before 6.8 the index does not name the pages, but the front page's link is the home address.
    is_home = page.link.rstrip("/") == as_text(dig(index, "home")).rstrip("/")
    hint = "First choose another one: lit-content-update with type wp_settings."
    if is_home or page.id == dig(index, "page_on_front"):
        return Purpose(Message("site's front page"), hint)
    return (
        Purpose(Message("site's page for posts"), hint) if page.id == dig(index, "page_for_posts") else None
    )


async def others_autosaves(kind: Resource, item: Item) -> list[str]:
    """The only sign over REST that somebody has the editor open."""
    query = {"_fields": "author,modified,modified_gmt"}
    try:
        autosaves = dicts_in(await kind.client.rest.get(f"{kind.route_of(item.id)}/autosaves", query))
    except GatewayError:
        return []
    return [
        _unsaved_edits(item, each)
        for each in autosaves[:5]
        if each.get("author") != kind.client.user_id
        and _is_younger(each, _OLDEST_AUTOSAVE_SECONDS)
        and (
            as_text(each.get("modified")) >= item.facts["modified"]
            or _is_younger(each, _STILL_EDITING_SECONDS)
        )
    ]


def _unsaved_edits(item: Item, autosave: Json) -> Message:
    return reworded(
        f"Another user (id {autosave.get('author')}) has unsaved edits to {item.label} from "
        f"{as_text(autosave.get('modified'))[:19]}. If they save, they overwrite changes made here.",
        Message(
            "Someone else has unsaved edits to {item}. If they save, they overwrite changes made here.",
            item=item.label,
        ),
    )


def _is_younger(autosave: Json, seconds: int) -> bool:
    since = datetime.fromtimestamp(clock.now() - seconds, UTC)
    return as_text(autosave.get("modified_gmt")) > since.isoformat()


def _check_right_to_publish(current: Item, status: str) -> None:
    if status not in (*UNPUBLISHED, "trash") and "wp:action-publish" not in current.facts["links"]:
        raise rights.lacking(f"publish_{current.type}s", Message("publish {item}", item=current.label))


async def _check_parent(kind: Resource, step: Step) -> None:
    """WordPress takes the id of any post, and the item's address is then a 404."""
    above, seen = step.result["parent"], {step.current.id if step.current else 0}
    while above:
        if above in seen:
            raise invalid("parent", Message("cannot be the item itself, or one below it"))
        seen.add(above)
        try:
            parent = await _slug_and_parent(kind, above)
        except RestRefused as refusal:
            if refusal.status == 404:
                problem = reworded(f"{above} is no {kind.name}", Message("does not exist"))
                raise invalid("parent", problem) from None
            return
        if step.result["status"] in ("publish", "future") and not dig(parent, "slug"):
            problem = Message(
                "{item} has no address yet, so visitors could not reach what is below it",
                item=names.of_item(kind.name, above, ""),
            )
            raise invalid("parent", problem, "First publish that, or give it a slug.")
        above = dig(parent, "parent")


async def _slug_and_parent(kind: Resource, item_id: int) -> object:
    if (assumed := planned.item(item_id, kind.name)) is None:
        return await kind.client.rest.get(kind.route_of(item_id), {"_fields": "slug,parent"})
    # WordPress gives a post its slug when it is published.
    has_slug = assumed.state.get("slug") or assumed.state["status"] not in UNPUBLISHED
    return {"slug": has_slug, "parent": assumed.state.get("parent")}
