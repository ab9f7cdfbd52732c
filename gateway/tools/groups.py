"""The gateway's own tools, in the order in which they are listed."""

import structlog

from gateway.changes.service import Changes
from gateway.changes.upload_links import UploadLinks
from gateway.common import integrations
from gateway.common.outbound import PublicFetcher
from gateway.gate.tool import ToolGroup
from gateway.store.store import Store
from gateway.tools import content, core, notes, updates
from gateway.tools.content.proposing import ProposeChange
from gateway.tools.content.replies import ChangeTool


def all_groups(store: Store, fetcher: PublicFetcher, changes: Changes, links: UploadLinks) -> list[ToolGroup]:
    propose = ProposeChange(changes)
    propose.groups = [content.group(changes, fetcher, links, propose), *_of_integrations(changes)]
    return [core.group(), *propose.groups, updates.group(changes), notes.group(store)]


def _of_integrations(changes: Changes) -> list[ToolGroup]:
    for problem in integrations.installed().problems:
        structlog.get_logger().error("integration_not_loaded", problem=problem)
    return [
        ToolGroup(
            [tool(changes) if issubclass(tool, ChangeTool) else tool() for tool in each.integration.tools],
            lambda site: site.content,
            each.name,
        )
        for each in integrations.installed().loaded
    ]
