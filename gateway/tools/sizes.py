"""How long a reply may be. Clients are reported to divert a longer one to a file, or to cut it."""

from collections.abc import Collection
from typing import Any

from gateway.common import jsonio
from gateway.common.jsonio import Json
from gateway.common.text import printable

LONGEST_REPLY = 45_000  # In characters of its JSON text.
WRAPPING = 1000  # For what stands around a result.
ROOM = LONGEST_REPLY - WRAPPING
_GAPS_PART = 7_000
# These only help to recognize an item, which can be read whole by its id.
_LABELS = frozenset(("title", "excerpt", "alt_text", "diff", "reason", "comment", "same_digits", "warnings"))
_LENGTHS = (400, 200, 100, 50)


def size(value: Any) -> int:
    return len(jsonio.dumps(value))


def fitted(rows: list[Json], room: int, labels: Collection[str] = _LABELS) -> list[Json]:
    """Every row stays, so that pages keep their places. Labels are shortened, and links last."""
    steps = [(labels, length) for length in _LENGTHS] + [({*labels, "link"}, length) for length in (100, 20)]
    for keys, length in steps:
        if size(rows) <= room:
            break
        rows = _shortened(rows, keys, length, is_label=False)
    return rows


def fitted_gaps(gaps: list[Json]) -> list[Json]:
    """For `not_searched`. A last entry, of the type `*`, stands for those that do not fit."""
    used = 0
    for position, gap in enumerate(gaps):
        used += size(gap)
        if used > _GAPS_PART:
            types = printable(", ".join(dict.fromkeys(each["type"] for each in gaps[position:])), 1500)
            reason = f"{len(gaps) - position} more, which a call for fewer types explains: {types}"
            return [*gaps[:position], {"type": "*", "reason": reason}]
    return gaps


def _shortened(value: Any, keys: Collection[str], length: int, is_label: bool) -> Any:
    if isinstance(value, dict):
        return {key: _shortened(each, keys, length, key in keys) for key, each in value.items()}
    if isinstance(value, list):
        return [_shortened(each, keys, length, is_label) for each in value]
    return f"{value[: length - 1]}…" if is_label and isinstance(value, str) and len(value) > length else value
