"""An event's cost. The calendar shows only its lowest and highest number, with a symbol that it keeps apart."""

import html
import re

from gateway.sdk import Json, as_dict, as_text, texts_in

AFTER = ("suffix", "postfix")
_NUMBER = re.compile(r"[0-9]+(?:[.,][0-9]+)*")
_SYMBOL = re.compile(r"[$£¥€₹₺₽₪₩]|\b(?:CHF|EUR|GBP|USD|kr|zł|Kč)\b")
_RANGE = " – "


def symbol_in(typed: str) -> Json:
    """The event's values for the currency that a typed cost names, if it names one."""
    symbol, number = _SYMBOL.search(typed), _NUMBER.search(typed)
    if not (symbol and number):
        return {}
    position = "prefix" if symbol.start() < number.start() else "suffix"
    return {"currency_symbol": symbol[0], "currency_position": position}


def as_shown(event: Json) -> str:
    """The cost from the calendar's API, without the site's default symbol. Words beside numbers are lost."""
    details, shown = as_dict(event.get("cost_details")), html.unescape(as_text(event.get("cost")))
    numbers = _NUMBER.findall(shown)
    if "0" in texts_in(details.get("values")) and "0" not in numbers:  # It is shown as "Free".
        numbers.insert(0, "0")
    return _RANGE.join(_with_symbol(each, details) for each in numbers) or shown


def for_calendar(details: Json) -> str:
    """The calendar's API takes the symbol from the cost alone, and only from a list of numbers with dots."""
    cost = as_text(details.get("cost"))
    if not details.get("currency_symbol") or not (numbers := _NUMBER.findall(cost)):
        return cost
    return ", ".join(_with_symbol(re.sub(r",(?=[0-9]{1,2}$)", ".", each), details) for each in numbers)


def may_hide_words(cost: str) -> bool:
    """Whether more may have been typed than is shown: "Free - 15" is shown as 15."""
    return bool(_NUMBER.search(cost))


def has_words(cost: str) -> bool:
    return any(letter.isalpha() for letter in _SYMBOL.sub("", cost))


def same_numbers(one: str, other: str) -> bool:
    return bool(numbers := _NUMBER.findall(one)) and numbers == _NUMBER.findall(other)


def _with_symbol(number: str, details: Json) -> str:
    symbol = html.unescape(as_text(details.get("currency_symbol")))
    return number + symbol if details.get("currency_position") in AFTER else symbol + number
