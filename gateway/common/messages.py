"""Warnings and errors that people read in their own language, and tools in English."""

import string
from collections.abc import Iterable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from babel import dates, numbers

from gateway.common.text import printable
from gateway.common.translation import translated, translated_plural


class Message(str):
    """It reads as its English sentence, and keeps the template and the values that the sentence is made of.

    The template is its code in the catalogs and in the store. A value is text, a number or another message.
    Text from a site or a user is only ever a value. Joining a message to other text gives plain text, which
    has no translation.
    """

    __slots__ = ("template", "values")
    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> "Message":
        message = super().__new__(cls, template.format_map(values))
        message.template, message.values = template, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values


# These make messages with values that `in_language` knows by their names, which begin with an underscore.


def counted(one: str, many: str, count: int, /, **values: Any) -> Message:
    """The templates can use `{count}`. Each language picks its own form for the number."""
    return Message(one if count == 1 else many, count=count, _singular=one, **values)


def reworded(for_tools: str, for_people: str) -> Message:
    """For what a tool needs with keys, ids or the names of rights, which would tell a person nothing."""
    return _only("_for_tools", str(for_tools), _for_people=for_people)


def with_hint(message: str, hint: str) -> Message:
    """A warning has no field for its hint, so a tool reads it as a further sentence."""
    return reworded(f"{message} {hint}", message)


def marked(text: str) -> Message:
    """For a label: either a text that `_` has marked elsewhere, or a site's own, which stays as it is."""
    return _only("_marked", text)


def day(moment: date) -> Message:
    """With its time, if it has one. It is shown in the zone that it is given in."""
    return _only("_day", moment.strftime("%Y-%m-%d %H:%M" if isinstance(moment, datetime) else "%Y-%m-%d"))


def money(amount: Decimal, currency: str) -> Message:
    """`currency` is an ISO code, or empty if it is not known."""
    return _only("_amount", str(amount), _currency=currency)


def joined(parts: Iterable[str], separator: str = " ") -> Message:
    """A list in which each message can still be translated."""
    values = {f"part{number}": part for number, part in enumerate(parts)}
    return Message(separator.join(f"{{{name}}}" for name in values), **values)


def first_of(parts: list[str], most: int, separator: str) -> Message:
    """A list that counts what it leaves out."""
    more = [Message("and {count} more", count=len(parts) - most)] if parts[most:] else []
    return joined([*parts[:most], *more], separator)


def shortened(text: str, limit: int) -> str:
    """As `printable`, but a message keeps its translation. For people, the limit holds for each value."""
    short = printable(text, limit)
    if not isinstance(text, Message):
        return short
    values = {
        name: shortened(value, limit) if isinstance(value, str) and name != "_singular" else value
        for name, value in text.values.items()
    }
    message = Message(text.template, **values)
    return message if message == short else reworded(short, message)


def in_language(text: Any, language: str) -> Any:
    """As a person reads it, which differs from what a tool reads in English too."""
    if not isinstance(text, Message):
        return text
    match text.values:
        case {"_for_people": other}:
            return in_language(other, language)
        case {"_marked": label}:
            return translated(label, language)
        case {"_day": moment}:
            return _day_in(moment, language)
        case {"_amount": amount, "_currency": currency}:
            return numbers.format_currency(
                amount, currency, locale=language, decimal_quantization=False
            ).strip()
        case {"_singular": one, "count": count}:
            template = translated_plural(one, text.template, count, language)
        case _:
            template = translated(text.template, language)
    values = {name: in_language(value, language) for name, value in text.values.items()}
    try:
        return _Numbers(language).vformat(template, (), values)
    except (LookupError, ValueError):  # Nothing has checked the catalog of an outside integration.
        return text.template.format_map(values)


def as_stored(text: Any) -> Any:
    if not isinstance(text, Message):
        return text
    return {"code": text.template, "values": {name: as_stored(value) for name, value in text.values.items()}}


def from_stored(stored: Any) -> Any:
    if not isinstance(stored, dict):
        return stored
    return Message(stored["code"], **{name: from_stored(value) for name, value in stored["values"].items()})


def _only(name: str, value: str, **unseen: str) -> Message:
    return Message("{" + name + "}", **{name: value}, **unseen)


def _day_in(moment: str, language: str) -> str:
    at = datetime.fromisoformat(moment)
    shown = dates.format_date(at, "long", locale=language)
    return f"{shown}, {dates.format_time(at, 'short', locale=language)}" if " " in moment else shown


class _Numbers(string.Formatter):
    """Writes `{count:,}` with the language's own separator."""

    def __init__(self, language: str) -> None:
        self._language = language

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == ",":
            return numbers.format_decimal(value, locale=self._language)
        return format(value, format_spec)
