"""An amount as people type it. Plugins drop the separator that their site does not use, so 6,50 becomes 650."""

import re

_PLAIN = re.compile(r"([0-9]{1,15})(?:[.,](?:([0-9]{1,6})|[-–]{1,2}))?")
_GROUPED = re.compile(
    r"([1-9][0-9]{0,2}([., '’\u00a0\u202f])[0-9]{3}(?:\2[0-9]{3}){0,3})(?:(?!\2)[.,]([0-9]{1,6}))?"
)
_EITHER = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")  # A thousand, or three decimals.


def read(typed: str) -> str | None:
    """With a dot and without grouping. None if it is no amount, or could be two different ones."""
    typed = typed.strip()
    if _EITHER.fullmatch(typed):
        return None
    if plain := _PLAIN.fullmatch(typed):
        whole, decimals = plain.groups()
    elif grouped := _GROUPED.fullmatch(typed):
        whole, decimals = grouped[1].replace(grouped[2], ""), grouped[3]
    else:
        return None
    return f"{int(whole)}.{decimals}" if decimals else str(int(whole))
