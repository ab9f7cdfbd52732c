"""`make catalogs`: brings each gateway/locale/LANGUAGE.po in line with the texts in the code and the templates.

Translations stay, new texts get an empty one, and texts that are gone are dropped. Entries are sorted and
carry no locations, so that branches merge.
"""

import ast
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog, Message
from babel.messages.extract import extract
from babel.messages.pofile import generate_po, read_po

from tests.support import ROOT

LOCALE = ROOT / "gateway" / "locale"
# How many of a call's first arguments are texts: one, or a singular and a plural.
_MARKERS = {"_": 1, "Message": 1, "counted": 2, "ngettext": 2}
# Pages must set the policy `ext.i18n.trimmed` too, or they would look up other texts than these.
_JINJA = {
    "trimmed": "true",
    "newstyle_gettext": "true",
    "silent": "false",
    "extensions": "jinja2.ext.do,jinja2.ext.loopcontrols",
}

Text = str | tuple[str, str]


def marked_texts() -> set[Text]:
    found: set[Text] = set()
    for path in (ROOT / "gateway").rglob("*.py"):
        found.update(_in_python(path))
    for path in (ROOT / "gateway").rglob("*.html"):
        with path.open("rb") as file:
            found.update(each[1] for each in extract("jinja2.ext:babel_extract", file, options=_JINJA))
    return found


def _in_python(path: Path) -> Iterator[Text]:
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in _MARKERS:
            arguments = node.args[: _MARKERS[node.func.id]]
            if any(isinstance(each, ast.JoinedStr) for each in arguments):
                raise ValueError(f"{path}:{node.lineno}: an f-string cannot be translated")
            texts = [each.value for each in arguments if isinstance(each, ast.Constant) and each.value]
            if texts and len(texts) == len(arguments):
                yield texts[0] if len(texts) == 1 else (texts[0], texts[1])


def forms(text: Text | list[str]) -> tuple[str, ...]:
    return (text,) if isinstance(text, str) else tuple(text)


def updated(path: Path, texts: set[Text]) -> Catalog:
    with path.open("rb") as file:
        known = {forms(each.id): each.string for each in read_po(file, locale=path.stem)}
    catalog = Catalog(locale=path.stem)
    # A text that is also the singular of a plural shares that entry, so the plural comes first.
    for text in sorted(texts, key=lambda each: isinstance(each, str)):
        if forms(text)[0] not in catalog:
            catalog[text] = Message(text, known.get(forms(text)) or "")
    return catalog


def _written(catalog: Catalog) -> str:
    """With a header of its own, since Babel's holds the date."""
    for each in catalog:
        each.flags.clear()
    entries = "".join(generate_po(catalog, width=0, omit_header=True, sort_by="message"))
    header = (
        'msgid ""\nmsgstr ""\n'
        f'"Language: {catalog.locale}\\n"\n'
        '"Content-Type: text/plain; charset=utf-8\\n"\n'
        f'"Plural-Forms: {catalog.plural_forms}\\n"\n\n'
    )
    return header + entries.rstrip() + "\n"


def main() -> None:
    texts = marked_texts()
    for path in sorted(LOCALE.glob("*.po")):
        catalog = updated(path, texts)
        path.write_text(_written(catalog))
        missing = [each for each in catalog if each.id and not all(forms(each.string or ""))]
        print(f"{path.relative_to(ROOT)}: {len(catalog)} texts, {len(missing)} to translate")


if __name__ == "__main__":
    main()
