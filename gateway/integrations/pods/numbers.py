"""A number for Pods, which drops whichever separator the field's format uses for thousands."""

import re
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol

from gateway.sdk import (
    Forbidden,
    Json,
    Message,
    SiteClient,
    as_text,
    dig,
    get_if_allowed,
    invalid,
    marked,
    reworded,
)

TYPES = ("number", "currency")
_WITH_DECIMALS = re.compile(r"(-?[0-9]{1,30})[.,]([0-9]{1,30})")


def has_separator(value: Any) -> bool:
    return bool(_WITH_DECIMALS.fullmatch(str(value)))


def decimals_of(value: Any) -> str:
    """The digits after the separator, without the zeros at their end."""
    return found[2].rstrip("0") if (found := _WITH_DECIMALS.fullmatch(str(value))) else ""


def spelled(value: Any, separator: str) -> Any:
    """A whole number goes without a separator, which is right in every format."""
    if not (found := _WITH_DECIMALS.fullmatch(str(value))):
        return value
    return found[1] + separator + found[2] if decimals_of(value) else found[1]


def check_fits(name: str, value: Any, field: Json) -> None:
    kept = str(field.get(f"{field['type']}_decimals", ""))
    if kept.isdecimal() and len(decimals_of(value)) > int(kept):
        raise invalid(
            reworded(f"fields.{name}", _label_of(name, field)),
            Message("keeps {places} decimals, so Pods would round it", places=int(kept)),
        )


async def separator_of(client: SiteClient, name: str, field: Json) -> str:
    """What this field takes before the decimals."""
    chosen = as_text(field.get(f"{field['type']}_format"))
    if field.get(f"{field['type']}_format_type") == "slider":
        return "."
    if chosen.endswith((".99", ",99")):
        return chosen[-3]
    # Any other format follows the site's language.
    language = dig(await get_if_allowed(client.rest, "wp/v2/settings", {}), "language")
    if language is None:
        raise unknown_format(name)
    try:
        locale = Locale.parse("_".join((language or "en_US").split("_")[:2]))
    except (UnknownLocaleError, ValueError):
        raise unknown_format(name) from None
    return get_decimal_symbol(locale)


def _label_of(name: str, field: Json) -> Message:
    return marked((as_text(field.get("label")) or name.replace("_", " ").capitalize())[:80])


def unknown_format(name: str) -> Forbidden:
    return Forbidden(
        Message(
            "Pods does not tell this account how {field} writes decimals, and could store 6.50 as 650. "
            "Nothing was written.",
            field=reworded(name[:60], _label_of(name, {})),
        ),
        "An administrator can make this change. Tell the user.",
    )
