"""The gateway's own tools, in the order in which they are listed."""

from gateway.changes.service import Changes
from gateway.common.outbound import PublicFetcher
from gateway.gate.tool import ToolGroup
from gateway.store.store import Store
from gateway.tools import content, core, notes


def all_groups(store: Store, fetcher: PublicFetcher, changes: Changes) -> list[ToolGroup]:
    return [
        core.group(),
        *content.groups(changes, fetcher),
        notes.group(store),
    ]
