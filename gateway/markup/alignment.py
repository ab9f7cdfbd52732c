"""Where two sequences differ, in time that grows linearly with their length."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

# difflib finds the more natural alignment, but its time grows with the product of the lengths, or worse.
_MAX_PRODUCT = 10_000


def differences(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[slice, slice]]:
    """Each stretch of `old` that is not in `new`, with what stands there instead. Either may be empty."""
    i, j, old_end, new_end = 0, 0, len(old), len(new)
    while i < old_end and j < new_end and old[i] == new[j]:
        i, j = i + 1, j + 1
    while i < old_end and j < new_end and old[old_end - 1] == new[new_end - 1]:
        old_end, new_end = old_end - 1, new_end - 1
    if (old_end - i) * (new_end - j) <= _MAX_PRODUCT:
        matcher = SequenceMatcher(None, old[i:old_end], new[j:new_end], autojunk=False)
        for tag, a, b, c, d in matcher.get_opcodes():
            if tag != "equal":
                yield slice(i + a, i + b), slice(j + c, j + d)
        return
    old, new = old[:old_end], new[:new_end]
    while i < old_end or j < new_end:
        if i < old_end and j < new_end and old[i] == new[j]:
            i, j = i + 1, j + 1
            continue
        next_i, next_j = _next_agreement(old, new, i, j)
        yield slice(i, next_i), slice(j, next_j)
        i, j = next_i, next_j


def _next_agreement(old: Sequence[str], new: Sequence[str], i: int, j: int) -> tuple[int, int]:
    """The nearest place where two elements in a row agree again. One alone is too often chance."""
    seen_old: dict[tuple[str, ...], int] = {}
    seen_new: dict[tuple[str, ...], int] = {}
    for step in range(max(len(old) - i, len(new) - j)):
        ours, theirs = tuple(old[i + step : i + step + 2]), tuple(new[j + step : j + step + 2])
        if ours == theirs:
            return i + step, j + step
        if ours and ours in seen_new:
            return i + step, seen_new[ours]
        if theirs and theirs in seen_old:
            return seen_old[theirs], j + step
        seen_old.setdefault(ours, i + step)
        seen_new.setdefault(theirs, j + step)
    return len(old), len(new)
