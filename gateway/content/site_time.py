"""Dates in the site's own time zone."""

import contextlib
import zoneinfo
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, timedelta, timezone, tzinfo

from gateway.common import clock
from gateway.common.errors import invalid
from gateway.common.jsonio import as_text, dig
from gateway.wordpress.client import SiteClient
from gateway.wordpress.rest import RestClient


async def zone(client: SiteClient) -> tzinfo:
    return await client.cached("time zone", _load)


async def today(client: SiteClient) -> date:
    return datetime.fromtimestamp(clock.now(), await zone(client)).date()


async def now(client: SiteClient) -> datetime:
    """The site's wall clock, without a zone, as WordPress writes dates."""
    return datetime.fromtimestamp(clock.now(), await _load(client)).replace(tzinfo=None)


async def as_stored(client: SiteClient, given: str, argument: str = "date") -> str:
    typed = _typed(given, argument)
    if typed.tzinfo:
        typed = typed.astimezone(await _load(client)).replace(tzinfo=None)
    return typed.isoformat("T", "seconds")


async def moment(client: SiteClient, given: str, argument: str) -> datetime:
    """Of a time that comes twice when the clocks go back, the first."""
    typed = _typed(given, argument)
    if typed.tzinfo:
        return typed
    placed = typed.replace(tzinfo=await _load(client))
    if placed.astimezone(UTC).astimezone(placed.tzinfo).replace(tzinfo=None) != typed:
        problem = f"does not exist in {placed.tzinfo}, since the clocks go forward and skip it"
        raise invalid(argument, problem, "Give a time before or after that hour.")
    return placed


def _typed(given: str, argument: str) -> datetime:
    try:
        typed = datetime.fromisoformat(given)
    except ValueError:
        typed = None
    if typed is None or typed.year in (MINYEAR, MAXYEAR) or len(given) < len("2027-03-22 19:00"):
        raise invalid(argument, "must be a day and a time in the site's zone, such as 2027-03-22 19:00")
    return typed


async def _load(client: SiteClient) -> tzinfo:
    return await ask(client.rest)


async def ask(rest: RestClient) -> tzinfo:
    index = await rest.get("", {"_fields": "timezone_string,gmt_offset"})
    with contextlib.suppress(ValueError, OSError, zoneinfo.ZoneInfoNotFoundError):
        return zoneinfo.ZoneInfo(as_text(dig(index, "timezone_string")))
    with contextlib.suppress(ValueError, TypeError, OverflowError):  # A site may have an offset and no zone.
        return timezone(timedelta(hours=float(dig(index, "gmt_offset"))))
    return UTC
