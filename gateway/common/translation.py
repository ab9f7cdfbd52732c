"""Labels and sentences in other languages. English is the source, and each `locale/LANGUAGE.po` translates it."""

import functools
from pathlib import Path

from babel.messages.pofile import read_po

from gateway.common import integrations

_PACKAGE = Path(__file__).parents[1]


def _(text: str) -> str:
    """Marks a text for the catalogs. It is translated when it is shown, since only then is the language known."""
    return text


def translated(text: str, language: str) -> str:
    return _catalog(language).get(text, text)


@functools.cache
def _catalog(language: str) -> dict[str, str]:
    found: dict[str, str] = {}
    for folder in (*(each.folder for each in integrations.installed().loaded), _PACKAGE):
        if (path := folder / "locale" / f"{language}.po").is_file():
            with path.open("rb") as file:
                found |= {str(each.id): str(each.string) for each in read_po(file) if each.id and each.string}
    return found
