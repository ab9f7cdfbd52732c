"""Astra's settings. A part of its header or footer shows only where the layout has it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from gateway.sdk import (
    Field,
    Given,
    Json,
    KnownOption,
    Mark,
    Markup,
    Message,
    SiteClient,
    Step,
    Text,
    Type,
    _,
    as_dict,
    as_text,
    marks,
    names,
    paths,
    with_hint,
)

_COLOUR = re.compile(
    r"#(?:[0-9a-f]{3,4}|[0-9a-f]{6}|[0-9a-f]{8})|rgba?\([0-9., ]{5,30}\)|var\(--ast-global-color-[0-8]\)",
    re.I,
)


class _Colour(Type):
    async def parse(self, value: Any, given: Given) -> str:
        if not isinstance(value, str) or (value and not _COLOUR.fullmatch(value)):
            raise given.invalid("must be a colour such as #1a5632, or var(--ast-global-color-0)")
        return value

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return marks.of_css(value) if as_text(value).startswith("#") else []

    def for_pages(self) -> Json:
        return {"type": "colour"}

    def described(self) -> Json:
        return {"type": "colour"}


class _Part(NamedTuple):
    area: str
    name: str  # What the layout of that area calls it.
    field: Field


def _field(path: str, value_type: Type, label: str, of: str = "") -> Field:
    steps = tuple(path.split("/"))
    return paths.field_at(steps, steps, value_type, label, of=of)


_LABELS = {
    "header": (_("Text in the header"), _("Button in the header"), _("Link of the button in the header")),
    "footer": (_("Text in the footer"), _("Button in the footer"), _("Link of the button in the footer")),
}
_PARTS = [
    _Part(
        "footer", "copyright", _field("footer-copyright-editor", Markup(), _("Copyright line in the footer"))
    ),
    *(
        _Part(area, f"{part}-{number}", _field(path, value_type, label, f"({number})" if number > 1 else ""))
        for area, labels in _LABELS.items()
        for number in range(1, 11)
        for (part, path, value_type), label in zip(
            (
                ("html", f"{area}-html-{number}", Markup()),
                ("button", f"{area}-button{number}-text", Markup()),
                ("button", f"{area}-button{number}-link-option/url", Text()),
            ),
            labels,
            strict=True,
        )
    ),
]
_COLOURS = [
    _field("theme-color", _Colour(), _("Accent colour")),
    _field("link-color", _Colour(), _("Colour of links")),
    _field("text-color", _Colour(), _("Colour of the text")),
    _field("heading-base-color", _Colour(), _("Colour of headings")),
    _field("button-bg-color", _Colour(), _("Colour of buttons")),
    _field("button-color", _Colour(), _("Colour of buttons' text")),
    *(
        _field(f"global-color-palette/palette/{at}", _Colour(), _("Colour of the palette"), f"({at + 1})")
        for at in range(9)
    ),
]
# A site that began before version 3 may still have the header and footer without the builder.
_WITHOUT_BUILDER = [
    _field("header-main-rt-section-html", Markup(), _("Text in the header")),
    _field("header-main-rt-section-button-text", Markup(), _("Button in the header")),
    _field("footer-sml-section-1-credit", Markup(), _("Text in the footer")),
    _field("footer-sml-section-2-credit", Markup(), _("Text in the footer"), "(2)"),
]


class Settings(KnownOption):
    name = "astra-settings"
    title = "Astra"

    def fields_in(self, settings: Json, stored: Json) -> Iterator[Field]:
        yield from _COLOURS
        if settings.get("is-header-footer-builder") is False:
            yield from _WITHOUT_BUILDER
            return
        for part in _PARTS:
            # A part that is neither placed nor stored is left out, or a replace would store its default.
            if _is_placed(part, settings) or (part.field.closed or ("",))[0] in stored:
                yield part.field

    def check(self, step: Step, settings: Json) -> list[str]:
        return [
            with_hint(
                Message(
                    "Visitors do not see the {field}: it is not part of the theme's layout.",
                    field=names.of_field(part.field),
                ),
                "The user can add it in the Customizer's header or footer builder.",
            )
            for part in _PARTS
            if part.field.key in step.values and not _is_placed(part, settings)
        ]


def _is_placed(part: _Part, settings: Json) -> bool:
    layouts = {
        screen: as_dict(settings.get(f"{part.area}-{screen}-items")) for screen in ("desktop", "mobile")
    }
    return any(name == part.name for _, name in paths.leaves(layouts))
