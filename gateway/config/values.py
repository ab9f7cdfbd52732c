"""Single values as people type them. Each parser returns the clean value or says what is wrong."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from yarl import URL

from gateway.common import clock
from gateway.common.network import is_loopback, parse_address, parse_url
from gateway.common.rates import Rate
from gateway.common.translation import languages

_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400}
_RATE_UNITS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_WORDPRESS_PAGE = re.compile(r"/(wp-admin|wp-login\.php|wp-json|index\.php)([/?#]|$)", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9_]([a-z0-9_-]*[a-z0-9])?(\.[a-z0-9_]([a-z0-9_-]*[a-z0-9])?)*")
_LONGEST = 3650 * 86400


class Address(NamedTuple):
    host: str
    port: int

    @property
    def local_host(self) -> str:
        """Where this machine reaches the listener."""
        return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)  # noqa: S104

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


DEFAULT_LISTEN = Address("127.0.0.1", 8080)


def text(value: Any) -> str:
    if not isinstance(value, str | int | float):
        raise ValueError("expected a single value")
    return str(value).strip()


def duration(value: Any) -> float:
    match = re.fullmatch(r"([0-9]{1,10}(?:\.[0-9]+)?) ?([smhd]?)", text(value).lower())
    if not match:
        raise ValueError("expected a duration such as 30s, 10m, 1h or 30d")
    seconds = float(match[1]) * _SECONDS[match[2]]
    if seconds > _LONGEST:
        raise ValueError("must be at most 3650d")
    return seconds


def moment(value: str) -> datetime:
    """A date or time as written, so perhaps without a zone, or the time that lies a duration back."""
    try:
        return datetime.fromisoformat(value)
    except ValueError:
        return datetime.fromtimestamp(clock.now() - duration(value), UTC)


def rate(value: Any) -> Rate:
    match = re.fullmatch(r"([1-9][0-9]{0,9}) ?(?:/|per) ?(second|minute|hour|day)", text(value).lower())
    if not match:
        raise ValueError("expected a rate such as 600/minute (per second, minute, hour or day)")
    return Rate(int(match[1]), _RATE_UNITS[match[2]], f"{match[1]}/{match[2]}")


def address(value: Any) -> Address:
    host, _, port = text(value).lower().rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    if not re.fullmatch(r"[0-9]{1,5}", port) or not 0 < int(port) < 65536 or not _is_host(host):
        raise ValueError("expected host:port, such as 127.0.0.1:8080")
    return Address(host, int(port))


def names(value: Any) -> Any:
    """A list, also from one name or several separated by commas."""
    if isinstance(value, str):
        return [name.strip() for name in value.split(",") if name.strip()]
    return value


def one_or_more(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def language(value: Any) -> str:
    if (code := text(value).lower()) not in languages():
        raise ValueError(f"expected {' or '.join(languages())}")
    return code


def issuer(value: Any) -> str:
    """The issuer stays as typed, because an ID token's `iss` has to equal it, final slash and all."""
    if "://" not in text(value):
        raise ValueError("expected an address such as https://accounts.google.com")
    _secure(_parse(text(value)))
    return text(value)


def route(value: Any) -> str:
    cleaned = text(value).strip("/").removeprefix("wp-json/")
    if not re.fullmatch(r"[\w-][\w.-]*(/[\w-][\w.-]*)*", cleaned, re.ASCII):
        raise ValueError("expected a REST route such as mcp/mcp-adapter-default-server, not a URL")
    return cleaned


def site_url(value: Any) -> str:
    typed = text(value)
    if len(typed) > 2000:
        raise ValueError("is longer than 2000 characters")
    page = _WORDPRESS_PAGE.search(typed)
    url = _secure(_parse(typed[: page.start()] if page else typed))
    return str(url.origin()) + url.raw_path.rstrip("/")


def origin(value: Any) -> str:
    return _pathless(_secure(_parse(text(value))))


def upstream(value: Any) -> str:
    return _pathless(_parse(text(value), "http"))


def _is_host(host: str) -> bool:
    return bool(parse_address(host) or (len(host) < 254 and _HOST.fullmatch(host)))


def _parse(raw: str, scheme: str = "https") -> URL:
    problem = ValueError("expected an address such as https://example.com")
    if not raw.isprintable() or " " in raw or "\\" in raw:
        raise problem
    try:
        url = parse_url(raw if "://" in raw else f"{scheme}://{raw}")
        host = (url.raw_host or "").rstrip(".")
        if url.scheme not in ("http", "https") or not _is_host(host) or host in ("http", "https"):
            raise problem
        url = url.with_host(host)
    except ValueError:
        raise problem from None
    if url.user or url.password:
        raise ValueError("must not contain a user name or password")
    if url.query_string or url.fragment:
        raise ValueError("must not contain ? or #")
    return url


def _secure(url: URL) -> URL:
    if url.scheme == "http" and not is_loopback(url.host):
        raise ValueError("must use https; http:// is accepted for loopback addresses only")
    return url


def _pathless(url: URL) -> str:
    if url.raw_path.strip("/"):
        raise ValueError("must not have a path")
    return str(url.origin())
