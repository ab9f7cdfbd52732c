"""A field's value as its declaration says that people write it: money, dates, choices and names."""

import contextlib
import re
import zoneinfo
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

from babel import dates, numbers

from gateway.changes.seen import SeenField
from gateway.common.text import printable
from gateway.common.translation import _, translated
from gateway.content.fields import as_words
from gateway.markup.forms import Form

_MONEY = re.compile(r"(-?[0-9]{0,20}\.?[0-9]{1,6})(?: (\S{1,10}))?")
_COLOUR = re.compile(r"#[0-9a-f]{6}(?:[0-9a-f]{2})?|(?:rgb|hsl)a?\([0-9., %/]{5,40}\)", re.IGNORECASE)
_NAMED = re.compile(r"(.*\S) \([0-9]+\)", re.DOTALL)
_NEW_TERM = re.compile(r" \(new\)(?=, |\Z)")
_SAMPLE = datetime(2030, 3, 9, 15, 5, tzinfo=UTC)
# The letters of PHP's date(), as Unicode's patterns.
_DATE_LETTERS = dict(
    zip("djlDFMmnYyaAghGHis", "dd d EEEE EEE MMMM MMM MM M y yy a a h hh H HH mm ss".split(), strict=True)
)


class Exchange(NamedTuple):
    label: str  # Empty for words in an item's main text.
    old: str
    new: str

    @property
    def colours(self) -> list[str]:
        """Those of its two values that are one. The others are empty."""
        return [each if _COLOUR.fullmatch(each) else "" for each in (self.old, self.new)]


class Locale(NamedTuple):
    language: str
    currency: str = ""  # For an amount that the site derived, and that was therefore stored without one.

    def say(self, text: str) -> str:
        return translated(text, self.language)


def currency_of(fields: Iterable[SeenField]) -> str:
    amounts = (value for each in fields if each.type == "money" for value in (each.before, each.after))
    return next((found[2] for each in amounts if (found := _MONEY.fullmatch(str(each))) and found[2]), "")


def is_whole(field: SeenField) -> bool:
    """Whether its values are compared whole, and not word by word."""
    if (
        field.difference
        or field.form is not Form.PLAIN
        or any(isinstance(each, dict) for each in (field.before, field.after))
    ):
        return False
    is_scalar = any(isinstance(each, bool | int | float) for each in (field.before, field.after))
    return bool(field.choices) or field.type in _BY_TYPE or is_scalar


def worded(field: SeenField, value: Any, locale: Locale) -> str:
    """A value that is not what its declaration says is shown as it is, so that nothing is lost."""
    if isinstance(value, list) and value:
        return ", ".join(worded(field, each, locale) for each in value)
    if str(value) in field.choices:
        return locale.say(field.choices[str(value)])
    if isinstance(value, bool):
        return _flag(value, locale)
    if field.type == "template" and not value:
        return locale.say(_("The theme's default"))
    if value in (None, "", []) or (value == 0 and field.type in ("id", "picture")):
        return locale.say(_("(none)"))
    if field.type in _BY_TYPE:
        with contextlib.suppress(ValueError, LookupError, ArithmeticError, OSError):
            return _BY_TYPE[field.type](value, locale)
    return str(value)


def with_worded_keys(value: Any, locale: Locale) -> Any:
    """For a group of values, such as a repeater's rows, whose parts have no declaration."""
    if isinstance(value, list):
        return [with_worded_keys(each, locale) for each in value]
    if isinstance(value, dict):
        is_distinct = len(set(map(as_words, value))) == len(value)
        return {
            as_words(key) if is_distinct else key: with_worded_keys(each, locale)
            for key, each in value.items()
        }
    return _flag(value, locale) if isinstance(value, bool) else value


def _flag(value: Any, locale: Locale) -> str:
    return locale.say({"True": _("Yes"), "1": _("Yes"), "False": _("No"), "0": _("No")}[str(value)])


def _money(value: Any, locale: Locale) -> str:
    if not (found := _MONEY.fullmatch(str(value))):
        return str(value)
    amount, language = Decimal(found[1]), locale.language
    if currency := found[2] or locale.currency:
        return numbers.format_currency(amount, currency, locale=language, decimal_quantization=False)
    return numbers.format_decimal(amount, "#,##0.00####", locale=language)


def _integer(value: Any, locale: Locale) -> str:
    return numbers.format_decimal(Decimal(str(value)), locale=locale.language, decimal_quantization=False)


def _day(value: Any, locale: Locale) -> str:
    return dates.format_date(datetime.fromisoformat(str(value)), "long", locale.language)


def _day_and_time(value: Any, locale: Locale) -> str:
    """It is stored in the site's zone already."""
    time = dates.format_time(datetime.fromisoformat(str(value)).time(), "short", locale=locale.language)
    return f"{_day(value, locale)}, {time}"


def _zone(value: Any, locale: Locale) -> str:
    zone = zoneinfo.ZoneInfo(str(value))
    city = dates.get_timezone_location(zone, locale.language, return_city=True)
    return f"{city} ({dates.get_timezone_name(zone, locale=locale.language)})" if "/" in value else str(value)


def _date_format(value: Any, locale: Locale) -> str:
    def part(letter: re.Match[str]) -> str:
        pattern = _DATE_LETTERS.get(letter[0])
        return dates.format_datetime(_SAMPLE, pattern, locale=locale.language) if pattern else letter[0][-1]

    is_known = all(each in _DATE_LETTERS for each in re.findall("[A-Za-z]", re.sub(r"\\.", "", str(value))))
    return re.sub(r"\\?.", part, str(value)) if is_known else str(value)


def _name(value: Any, locale: Locale) -> str:
    if isinstance(value, str) and not value.isdecimal():  # A new item has a name and no id yet.
        return found[1] if (found := _NAMED.fullmatch(value)) else value
    return locale.say(_("No. {number}, whose name the website did not give")).format(number=value)


def _terms(value: Any, locale: Locale) -> str:
    return _NEW_TERM.sub(f" ({locale.say(_('new'))})", str(value))


_BY_TYPE: dict[str, Callable[[Any, Locale], str]] = {
    "boolean": _flag,
    "integer": _integer,
    "money": _money,
    "date": _day,
    "date-time": _day_and_time,
    "time-zone": _zone,
    "date-format": _date_format,
    "id": _name,
    "picture": _name,
    "terms": _terms,
    "colour": lambda value, _locale: str(value),
    "version": lambda value, _locale: str(value),
    "slug": lambda value, _locale: printable(unquote(str(value)), 1000),
    "role": lambda value, _locale: as_words(str(value)),
    "template": lambda value, _locale: as_words(PurePosixPath(str(value)).stem),
}
