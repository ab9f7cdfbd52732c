"""The content tools. They check arguments and shape replies; gateway.content and gateway.changes do the work."""

from gateway.changes.service import Changes
from gateway.common.outbound import PublicFetcher
from gateway.tools.base import Integration
from gateway.tools.content import editing, events, everywhere, history, media, menus, reading
from gateway.wordpress.facts import CALENDAR


def integrations(changes: Changes, fetcher: PublicFetcher) -> list[Integration]:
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
        Integration(tools, lambda site: site.content),
        Integration(for_events, lambda site: site.content, CALENDAR),
    ]
