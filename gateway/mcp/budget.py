"""A limit on the memory that large requests hold at once."""

from collections import Counter

from gateway.common import jsonio
from gateway.common.network import MIB
from gateway.web.requests import BadRequest

MAX_TOTAL = 48 * MIB
# One site gets less than the total, so that its users always leave room for another's largest request.
MAX_PER_SITE = 32 * MIB
SMALL = 256 * 1024  # Ordinary calls are never refused for the large ones of others.
_BYTES_PER_VALUE = 100  # About what a parsed JSON value takes.
SURELY_SMALL = SMALL // _BYTES_PER_VALUE


def size_once_parsed(body: bytes) -> int:
    """Raises jsonio.TooMany."""
    return max(len(body), jsonio.count_values(body) * _BYTES_PER_VALUE)


class Share:
    """One request's part of the budget."""

    __slots__ = ("_held", "_site_id", "_size")

    def __init__(self, held: Counter[str], site_id: str) -> None:
        self._held = held
        self._site_id = site_id
        self._size = 0

    def give_back(self) -> None:
        if self._size:
            self._held -= Counter({self._site_id: self._size})

    def grow_to(self, size: int) -> None:
        more = size - self._size
        if size <= SMALL or more <= 0:
            return
        if self._held[self._site_id] + more > MAX_PER_SITE or self._held.total() + more > MAX_TOTAL:
            raise BadRequest(
                f"Large requests in flight are limited to {MAX_PER_SITE // MIB} MiB per site and "
                f"{MAX_TOTAL // MIB} MiB in all. This one did not run; send it again shortly.",
                429,
            )
        self._held[self._site_id] += more
        self._size = size
