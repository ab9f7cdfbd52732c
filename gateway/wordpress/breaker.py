"""Stops calling a site that keeps failing, so that callers get their answer at once."""

from gateway.common import clock
from gateway.wordpress.failures import SiteError

THRESHOLD = 5
FIRST_PAUSE = 1.0
LONGEST_PAUSE = 30.0
# Each `http_authentication` is a failed login, and too many would get the gateway banned.
_COUNTED_CAUSES = frozenset({"dns", "tls", "unreachable", "timeout", "http_authentication"})


class Breaker:
    __slots__ = ("_failures", "_last_failure", "_pause", "_retry_at")

    def __init__(self) -> None:
        self._last_failure = ""
        self._retry_at = 0.0
        self._failures = 0
        self._pause = FIRST_PAUSE

    @property
    def is_about_to_pause(self) -> bool:
        return self._failures + 1 >= THRESHOLD

    def admit(self) -> None:
        if self._failures < THRESHOLD:
            return
        now = clock.now()
        if now < self._retry_at:
            raise SiteError("paused", detail=self._last_failure)
        # This call is the probe. The others wait out a longer pause unless it succeeds.
        self._pause = min(self._pause * 2, LONGEST_PAUSE)
        self._retry_at = now + self._pause

    def end_pause(self) -> None:
        """Makes the next call the probe."""
        self._retry_at = 0.0

    def succeeded(self) -> None:
        self._failures = 0
        self._pause = FIRST_PAUSE

    def failed(self, error: SiteError) -> None:
        if error.cause in _COUNTED_CAUSES:
            self._failures += 1
            self._last_failure = error.message.rstrip(".")
            self._retry_at = clock.now() + self._pause
