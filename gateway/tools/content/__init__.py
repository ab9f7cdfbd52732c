"""The content tools. They check arguments and shape replies; gateway.content and gateway.changes do the work."""

from gateway.changes.service import Changes
from gateway.changes.upload_links import UploadLinks
from gateway.common.outbound import PublicFetcher
from gateway.gate.tool import ToolGroup
from gateway.tools.content import editing, everywhere, history, media, menus, public_site, reading
from gateway.tools.content.proposing import ProposeChange


def group(changes: Changes, fetcher: PublicFetcher, links: UploadLinks, propose: ProposeChange) -> ToolGroup:
    tools = [
        reading.Search(),
        reading.Get(),
        everywhere.Find(),
        public_site.View(),
        public_site.CheckSite(changes.records.store, fetcher),
        public_site.ClearCache(changes.records.store),
        everywhere.Replace(changes),
        editing.Create(changes),
        editing.Update(changes),
        editing.SetStatus(changes),
        history.Undo(changes),
        history.ListChanges(changes),
        history.GetChange(changes),
        propose,
        history.ApplyChange(changes),
        history.CancelChange(changes),
        menus.ListMenus(),
        menus.UpdateMenu(changes),
        media.Upload(changes, fetcher, links),
    ]
    return ToolGroup(tools, lambda site: site.content)
