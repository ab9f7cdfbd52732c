"""The fields that several of WordPress's own types have."""

from collections.abc import Sequence

from gateway.common.translation import _
from gateway.content.fields import Field
from gateway.content.kind import SET_STATUS
from gateway.content.value_types import Choice, Markup, Slug

TITLE = Field("title", Markup(), _("Title"))
CONTENT = Field("content", Markup(), _("Text"))
SLUG = Field("slug", Slug(), _("Address"))
_STATUSES = {
    "draft": _("Draft"),
    "pending": _("Pending review"),
    "publish": _("Published"),
    "future": _("Scheduled"),
    "private": _("Private"),
    "approved": _("Approved"),
    "hold": _("Held back"),
    "spam": _("Spam"),
    "trash": _("In the trash"),
}


def status_field(statuses: Sequence[str], changes_too: Sequence[str] = ()) -> Field:
    """A status change needs its rule wherever it comes from, so that undo and apply cannot publish past it."""
    choice = Choice({each: _STATUSES[each] for each in statuses})
    return Field("status", choice, _("Status"), rule=SET_STATUS, changes_too=changes_too)
