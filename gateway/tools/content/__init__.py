"""The content tools. They check arguments and shape replies; gateway.content and gateway.changes do the work."""

from gateway.changes.service import Changes
from gateway.common.outbound import PublicFetcher
from gateway.gate.tool import ToolGroup
from gateway.integrations.events_calendar import tools as events
from gateway.tools.content import editing, everywhere, history, media, menus, reading
from gateway.wordpress.facts import CALENDAR


def groups(changes: Changes, fetcher: PublicFetcher) -> list[ToolGroup]:
    tools = [
        reading.Search(),
        reading.Get(),
        everywhere.Find(),
        everywhere.View(),
        everywhere.Replace(changes),
        editing.Create(changes),
        editing.Update(changes),
        editing.SetStatus(changes),
        history.Undo(changes),
        history.ListChanges(changes),
        history.GetChange(changes),
        history.ApplyChange(changes),
        menus.ListMenus(),
        menus.UpdateMenu(changes),
        media.Upload(changes, fetcher),
    ]
    for_events = [events.ListEvents(), events.CreateEvent(changes), events.UpdateEvent(changes)]
    return [
        ToolGroup(tools, lambda site: site.content),
        ToolGroup(for_events, lambda site: site.content, CALENDAR),
    ]
