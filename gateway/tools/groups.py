"""The gateway's own tools, in the order in which they are listed."""

from gateway.changes.service import Changes
from gateway.common.outbound import PublicFetcher
from gateway.store.store import Store
from gateway.tools import content, core, notes
from gateway.tools.base import Integration


def all_integrations(store: Store, fetcher: PublicFetcher, changes: Changes) -> list[Integration]:
    return [
        core.integration(),
        *content.integrations(changes, fetcher),
        notes.integration(store),
    ]
