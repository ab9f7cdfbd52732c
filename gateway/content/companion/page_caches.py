"""The page caches that the companion can clear, for editors too."""

from collections.abc import Sequence

from gateway.common.errors import GatewayError
from gateway.common.jsonio import texts_in
from gateway.common.messages import Message
from gateway.common.text import printable
from gateway.content import rights
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused

_FAILED = Message("The companion plugin could not clear it. The site's administrator or its host can.")


async def clear(client: SiteClient, urls: Sequence[str] | None) -> tuple[list[str], dict[str, str]]:
    """The names of those that were cleared, and advice on each that failed."""
    try:
        if not await companion.is_active(client):
            return [], {}
        reply = await companion.write(client, "caches", {"urls": list(urls or ())})
    except GatewayError as error:
        return [], {} if rights.is_out_of_reach(error) else {"Lit Companion": error.message}
    except LoginRefused:
        return [], {}
    cleared, failed = (
        [printable(name, 60) for name in texts_in(reply.get(key))] for key in ("cleared", "failed")
    )
    return cleared, dict.fromkeys(failed, _FAILED)
