"""The Events Calendar."""

from gateway.integrations.events_calendar.fields import TYPE, CalendarMeta, Events
from gateway.integrations.events_calendar.tools import CreateEvent, ListEvents, UpdateEvent
from gateway.sdk import Integration, KnownPostType, _

integration = Integration(
    title="The Events Calendar",
    namespace="tribe/events/v1",
    plugin="the-events-calendar/the-events-calendar",
    post_types=[
        KnownPostType(TYPE, _("Event"), tools=[CreateEvent.name, UpdateEvent.name]),
        KnownPostType("tribe_venue", _("Venue")),
        KnownPostType("tribe_organizer", _("Organizer")),
    ],
    post_fields=[CalendarMeta, Events],
    tools=[ListEvents, CreateEvent, UpdateEvent],
    instructions=_("For events use the lit-events tools."),
)
