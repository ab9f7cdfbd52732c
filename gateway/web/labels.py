"""What pages call a type, a field and a choice, in the reader's language."""

from collections.abc import Mapping

from gateway.changes.change import ABILITY
from gateway.common.translation import _, translated
from gateway.content.site_kinds import label_of

_OF_ABILITY = _("Function of the website")


def of_type(name: str, language: str) -> str:
    return translated(_OF_ABILITY if name == ABILITY else label_of(name) or name, language)


def of_field(label: str, of: str, language: str) -> str:
    return translated(label, language) + (f", {of}" if of else "")


def of_choices(choices: Mapping[str, str], language: str) -> dict[str, str]:
    return {value: translated(label, language) for value, label in choices.items()}
