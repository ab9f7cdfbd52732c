"""Orders versions as PHP's version_compare does, which is what WordPress uses."""

import re

# By prefix, in this order. Any other word comes before all of them.
_WORDS = (("dev", 0), ("a", 1), ("b", 2), ("RC", 3), ("rc", 3), ("p", 6))
_END, _NUMBER = 4, 5  # So 1.0-rc < 1.0 < 1.0.0 < 1.0-pl.


def key(version: str) -> list[tuple[int, int]]:
    parts = re.findall(r"[0-9]+|[A-Za-z]+", version)
    return [*map(_rank, parts), (_END, 0)] if parts else []


def _rank(part: str) -> tuple[int, int]:
    if part.isdigit():
        return _NUMBER, int(part)
    return next((rank for word, rank in _WORDS if part.startswith(word)), -1), 0
