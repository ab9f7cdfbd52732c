"""What pages call a type, a field and a status, in the reader's language."""

from gateway.changes.change import ABILITY
from gateway.common.translation import _, translated
from gateway.content.site_kinds import label_of
from gateway.content.standard_fields import STATUSES

_OF_ABILITY = _("Function of the website")


def of_type(name: str, language: str) -> str:
    return translated(_OF_ABILITY if name == ABILITY else label_of(name) or name, language)


def of_field(label: str, of: str, language: str) -> str:
    return translated(label, language) + (f", {of}" if of else "")


def of_statuses(language: str) -> dict[str, str]:
    return {status: translated(label, language) for status, label in STATUSES.items()}
