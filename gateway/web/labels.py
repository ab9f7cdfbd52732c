"""What pages call an item, its type and its state, in the reader's language."""

from datetime import date

from babel import dates

from gateway.changes.change import ABILITY, Edit
from gateway.common import guarded
from gateway.common.translation import _, translated
from gateway.content import names
from gateway.content.fields import as_words
from gateway.content.site_kinds import label_of

_OF_ABILITY = _("Function of the website")
_STATES = {
    "proposed": _("Proposed"),
    "waiting": _("Waiting"),
    "scheduled": _("Scheduled"),
    "pending": _("Still to come"),
    "applying": _("Being made"),
    "sending": _("Being made"),
    "applied": _("Done"),
    "partial": _("Done in part"),
    "unknown": _("Not confirmed"),
    "failed": _("Failed"),
    "rejected": _("Rejected"),
    "expired": _("Expired"),
    "cancelled": _("Cancelled"),
    "undone": _("Undone"),
    "skipped": _("Not made"),
}


def of_type(name: str, language: str, sites_own: str = "") -> str:
    label = _OF_ABILITY if name == ABILITY else label_of(name)
    return translated(label, language) if label else sites_own or as_words(name.rpartition(":")[2])


def of_item(edit: Edit, language: str) -> str:
    """Where WordPress has no title, tools get a made-up one. People get the item's type."""
    title = names.title_for_people(edit.type, edit.id, edit.title)
    return title or of_type(edit.type, language, edit.type_label)


def of_state(state: str, language: str) -> str:
    return translated(_STATES[state], language)


def of_guard(rule: str, language: str) -> str:
    return translated(guarded.REASONS[rule], language)


def of_month(month: date, language: str) -> str:
    return dates.format_date(month, "LLLL y", language)
