"""A product's attributes with their options, and those that make one variation. Nothing here does I/O.

They are held as text, with a line such as `Size: S | M | L` for each, so that find and diffs can read them.
"""

import html
import re
from collections.abc import Iterable
from typing import Any

from gateway.sdk import Given, Json, Mark, SiteClient, Type, as_text, dicts_in, marks, texts_in

Options = dict[str, list[str]]  # By the attribute's name.
_DIVIDER = " | "  # As in wp-admin, which is why no option can hold it.
_COLON = ":\u00a0"  # A name's own colon gets this space, because ": " ends the name in a line.
_MANGLED = re.compile(r"[|<>\\]|%[0-9a-fA-F]{2}")


class Attributes(Type):
    def read(self, stored: Any) -> str:
        return as_lines(of_reply(stored))

    async def parse(self, value: Any, given: Given) -> str:
        if not isinstance(value, str | dict):
            raise given.invalid('must be an object such as {"Size": ["S", "M"]}')
        options: Options = {}
        for name, some in (of_lines(value) if isinstance(value, str) else value).items():
            listed = some.split("|") if isinstance(some, str) else some if isinstance(some, list) else [some]
            name, *texts = (_tidy(each) for each in (name, *listed))
            if not texts or not all([name, *texts]):
                raise given.invalid("needs a name and at least one option for each attribute")
            if any(map(_MANGLED.search, [name, *texts])):
                raise given.invalid(
                    "cannot hold | < > \\ or an escape such as %20, which WooCommerce would drop"
                )
            if spelled(name, options) in options or len({each.casefold() for each in texts}) < len(texts):
                raise given.invalid("names an attribute or an option twice")
            options[name.replace(": ", _COLON)] = texts
        return as_lines(options)

    def same(self, sent: Any, stored: Any) -> bool:
        """WooCommerce has its own order for the options of an attribute that the whole shop shares."""
        return _unordered(sent) == _unordered(stored)

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        options = (each for some in of_lines(as_text(value)).values() for each in some)
        return [mark for each in options for mark in marks.of_text(each)]


def of_reply(attributes: Any) -> Options:
    """A product's have `options`, and a variation's one `option`."""
    return {
        name_of(each): [html.unescape(one) for one in texts_in(each.get("options", [each.get("option")]))]
        for each in dicts_in(attributes)
    }


def name_of(attribute: Json) -> str:
    return html.unescape(as_text(attribute.get("name"))).replace(": ", _COLON)


def has_shared(attributes: Any) -> bool:
    """Whether one of them is an attribute that the whole shop shares. Only those have an id."""
    return any(each.get("id") for each in dicts_in(attributes))


def as_lines(options: Options) -> str:
    return "\n".join(f"{name}: {_DIVIDER.join(some)}" for name, some in options.items())


def of_lines(text: str) -> Options:
    parts = (line.partition(": ") for line in text.split("\n") if line.strip())
    return {name: [each.strip() for each in some.split("|") if each.strip()] for name, _, some in parts}


def as_name(text: str) -> str:
    """A variation's attributes on one line, as its name."""
    return text.replace("\n", ", ")


def spelled(typed: str, known: Iterable[str]) -> str:
    """The shop's spelling of a typed name or option, if it has one."""
    return next((each for each in known if each.casefold() == typed.casefold()), typed)


def for_product(text: str, held: Any) -> list[Json]:
    """Each attribute is sent with its present settings, since WooCommerce resets what is left out."""
    known = {name_of(each): each for each in dicts_in(held)}
    return [
        known.get(name, {"name": name, "position": at, "visible": True, "variation": True})
        | {"options": options}
        for at, (name, options) in enumerate(of_lines(text).items())
    ]


def for_variation(text: str, of_product: Any) -> list[Json]:
    known = {name_of(each): each for each in dicts_in(of_product)}
    return [
        {
            "id": known.get(name, {}).get("id", 0),
            "name": known.get(name, {}).get("name", name),
            "option": option,
        }
        for name, (option,) in of_lines(text).items()
    ]


def _tidy(value: Any) -> str:
    return " ".join(str(value).split()) if type(value) in (str, int, float) else ""


def _unordered(text: Any) -> dict[str, set[str]]:
    return {name: set(some) for name, some in of_lines(as_text(text)).items()}
