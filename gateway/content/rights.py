"""What WordPress lets an account do, so that a refusal names the right and nobody approves in vain."""

from gateway.common.errors import Forbidden, GatewayError, NotFound
from gateway.common.jsonio import as_dict, dig
from gateway.common.messages import Message, reworded
from gateway.wordpress.client import SiteClient

_CACHE = "capabilities"
_USUAL_ROLE = {
    "edit_theme_options": "an administrator",
    "manage_options": "an administrator",
    "moderate_comments": "an editor",
    "manage_categories": "an editor",
    "upload_files": "an author",
}


async def has(client: SiteClient, capability: str | None) -> bool:
    """Where no capability is named, or a plugin hides the list, WordPress is left to judge."""
    if not capability:
        return True
    held = await client.cached(_CACHE, _load)
    return capability in held or not held


async def require(client: SiteClient, capability: str, action: str) -> None:
    if await has(client, capability):
        return
    client.session.caches[_CACHE].expire()  # The role may have been widened a moment ago.
    if not await has(client, capability):
        raise lacking(capability, action)


def lacking(capability: str, action: str) -> Forbidden:
    """`action` is a message that goes on from "This account may not"."""
    role = _USUAL_ROLE.get(capability, "someone with a wider role")
    return Forbidden(
        reworded(
            f"This WordPress account may not {action}: it lacks the right {capability}.",
            Message("This WordPress account may not {action}.", action=action),
        ),
        f"Usually {role} has it. Tell the user; do not retry.",
    )


def is_out_of_reach(error: GatewayError) -> bool:
    """Gone, or closed to this account. Any other error says nothing about the item."""
    return error.code in (Forbidden.code, NotFound.code)


async def _load(client: SiteClient) -> frozenset[str]:
    account = await client.rest.get("wp/v2/users/me", {"context": "edit", "_fields": "capabilities"})
    return frozenset(name for name, held in as_dict(dig(account, "capabilities")).items() if held)
