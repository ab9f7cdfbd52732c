"""The numbers that put a classic menu's entries in order with the fewest writes. Nothing here does I/O."""

from bisect import bisect_right
from collections.abc import Sequence


def renumbered(numbers: Sequence[int | None]) -> list[int]:
    """Ascending from 1 or more, and keeping as many of the given ones as can be. None has no number to keep.

    Equal numbers would leave the order to the database. Gaps would spare later writes, but WordPress
    numbers a page that it adds by itself by the count of entries, and so would put it in the middle.
    """
    # Entries can keep their numbers if there is room before each: if its number less its index never falls.
    rooms: list[int] = []
    chains: list[tuple[int, ...]] = []
    for index, number in enumerate(numbers):
        if number is not None and number > index:
            length = bisect_right(rooms, number - index)
            rooms[length : length + 1] = [number - index]
            chains[length : length + 1] = [(*(chains[length - 1] if length else ()), index)]
    kept, result = set(chains[-1] if chains else ()), [0]
    for index, number in enumerate(numbers):
        result.append(number if number and index in kept else result[-1] + 1)
    return result[1:]
