"""Labels and sentences in other languages. English is the source, and each `locale/LANGUAGE.po` translates it."""

import functools
import io
from gettext import GNUTranslations, NullTranslations
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

from gateway.common import integrations

_PACKAGE = Path(__file__).parents[1]


def _(text: str) -> str:
    """Marks a text for the catalogs. It is translated when it is shown, since only then is the language known."""
    return text


def translated(text: str, language: str) -> str:
    # For the empty text, gettext answers with the catalog's header.
    return text and catalog(language).gettext(text)


def translated_plural(one: str, many: str, number: int, language: str) -> str:
    return catalog(language).ngettext(one, many, number)


@functools.cache
def languages() -> tuple[str, ...]:
    """English, and each language that has a built-in catalog."""
    return ("en", *sorted(path.stem for path in (_PACKAGE / "locale").glob("*.po")))


@functools.cache
def catalog(language: str) -> NullTranslations:
    """The built-in texts, then those of outside integrations. Jinja's `install_gettext_translations` takes it."""
    found = NullTranslations()
    for folder in (_PACKAGE, *(each.folder for each in integrations.installed().loaded)):
        if (path := folder / "locale" / f"{language}.po").is_file():
            found.add_fallback(_compiled(path, language))
    return found


def _compiled(path: Path, language: str) -> GNUTranslations:
    compiled = io.BytesIO()
    with path.open("rb") as file:
        write_mo(compiled, read_po(file, locale=language))
    compiled.seek(0)
    return GNUTranslations(compiled)
