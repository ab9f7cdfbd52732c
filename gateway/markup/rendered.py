"""Words in a form that is the same in stored content and on the page that WordPress renders from it."""

import re
from collections.abc import Iterable

# WordPress retypes quotes, dashes and the x of 2x4.
_NOT_COMPARED = re.compile(r"[\W_x]+")


def comparable(text: str) -> str:
    return _NOT_COMPARED.sub("", text.casefold())


def comparable_lines(lines: Iterable[str]) -> list[str]:
    # What a shortcode or an embedded address turns into is not known.
    plain = (comparable(line) for line in lines if "[" not in line and "://" not in line)
    return [line for line in plain if len(line) > 2]
