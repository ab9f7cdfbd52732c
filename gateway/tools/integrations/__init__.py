"""The gateway's own tools, in the order in which they are listed."""

from gateway.common.outbound import PublicFetcher
from gateway.store.store import Store
from gateway.tools.base import Integration
from gateway.tools.integrations import core, notes
from gateway.tools.integrations.content import events, media, tools


def all_integrations(store: Store, fetcher: PublicFetcher) -> list[Integration]:
    return [
        core.integration(),
        tools.integration(store),
        media.integration(fetcher),
        events.integration(store),
        notes.integration(store),
    ]
