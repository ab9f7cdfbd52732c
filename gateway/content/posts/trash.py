"""Moving a post into the trash and out of it. Core's route restores none of what went with it."""

from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json
from gateway.common.messages import Message
from gateway.content import paging
from gateway.content.companion.posts import row_of
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.content.posts import tree
from gateway.content.resource import Resource
from gateway.wordpress.rest import RestRefused

_COMMENTS = Message("comments")


def enters(step: Step) -> bool:
    return step.current is not None and step.values.get("status") == "trash"


def leaves(step: Step) -> bool:
    return "status" in step.values and step.before.get("status") == "trash"


def is_restored_whole(item: Item) -> bool:
    """The companion restores as wp-admin does."""
    return bool(row_of(item))


def loss_of(parts: str) -> Message:
    return Message(
        "its {parts} would go with it, and undo could not bring them back without the companion plugin",
        parts=parts,
    )


def refusal_to_enter(item: Item, loss: str) -> GatewayError:
    hint = "Unpublish it instead, with the status draft. Or tell the user to trash it in wp-admin."
    return invalid(
        "status", Message("{item} cannot go to the trash: {loss}", item=item.label, loss=loss), hint
    )


def refusal_to_leave(item: Item, left: str) -> GatewayError:
    hint = "Tell the user to restore it in wp-admin, which brings everything back."
    return invalid(
        "status",
        Message(
            "{item} cannot be restored here: its {parts} would stay in the trash, since the companion plugin is not active",
            item=item.label,
            parts=left,
        ),
        hint,
    )


async def check(kind: Resource, step: Step) -> None:
    if (item := step.current) is None:
        return
    if enters(step):
        has_comments = not is_restored_whole(item) and await _has_comments(kind, item, "all")
        # Taking back a creation must work on a site that has closed its comments to REST.
        if has_comments or (has_comments is None and step.undoes is None):
            loss = Message(
                "the site does not tell whether it has comments, which would go with it, and undo could not "
                "bring them back"
            )
            raise refusal_to_enter(item, loss_of(_COMMENTS) if has_comments else loss)
        if "parent" in item.state and await tree.has_public_below(kind, item):
            raise refusal_to_enter(item, Message("the published items below it would get other addresses"))
    elif leaves(step) and not is_restored_whole(item) and await _has_comments(kind, item, "post-trashed"):
        raise refusal_to_leave(item, _COMMENTS)


async def _has_comments(kind: Resource, item: Item, status: str) -> bool | None:
    """Of any type, such as reviews and notes. The total also counts those that this account may not read."""
    query: Json = {"post": item.id, "status": status, "type": "all", "_fields": "id"}
    try:
        page = await paging.Collection(kind.client.rest, "wp/v2/comments", query).page({"per_page": 1})
    except GatewayError as error:
        if not isinstance(error, RestRefused) and getattr(error, "cause", "") != "firewall":
            raise
        return None
    return bool(page.replies or page.total)
