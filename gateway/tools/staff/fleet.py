"""What the fleet's tools share, and the list of a member's sites."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass

from gateway.access.staff.connections import Connection
from gateway.access.staff.enrolment import Enrolments
from gateway.common.jsonio import Json
from gateway.gate.tool import Signature, integer, text
from gateway.tools import sizes
from gateway.wordpress.site import Site

MAX_CHARS = sizes.LONGEST_REPLY
PAGE = integer("Which page; 1 if left out", most=10_000)
CHARS = integer(f"The longest reply wanted; {MAX_CHARS} if left out", MAX_CHARS, 2_000_000)


@dataclass(frozen=True, slots=True)
class FleetCaller:
    connection: Connection
    sites: list[Site]  # The member's.
    session: str


class FleetTool(Signature, ABC):
    is_read = True

    @abstractmethod
    async def run(self, caller: FleetCaller, arguments: Json) -> Json: ...


def room_in_reply(arguments: Json) -> int:
    return int(arguments.get("max_chars", MAX_CHARS)) - sizes.WRAPPING


def page_of(rows: list[Json], arguments: Json, most: int | None = None) -> tuple[list[Json], Json]:
    """The rows of the wanted page, and the field that leads to the next. Pages are cut by length."""
    room = room_in_reply(arguments)
    wanted, number, used, count = arguments.get("page", 1), 1, 0, 0
    found: list[Json] = []
    for row in rows:
        size = sizes.size(row) + 1
        if used and (used + size > room or count == most):
            number, used, count = number + 1, 0, 0
        if number > wanted:
            return found, {"next_page": number}
        used, count = used + size, count + 1
        if number == wanted:
            found.append(row)
    return found, {}


class FleetSites(FleetTool):
    name = "lit-fleet-sites"
    title = "My sites"
    description = (
        "The sites that you may work on. Every other tool takes one of their ids as `site`. "
        "On a site that is not enrolled, the user has to connect an account first."
    )
    properties = {"query": text("Part of an id, name or address, or tag:NAME", 200), "page": PAGE}

    def __init__(self, enrolments: Enrolments, health: Callable[[Site], str]) -> None:
        self._enrolments = enrolments
        self._health = health

    async def run(self, caller: FleetCaller, arguments: Json) -> Json:
        enrolled = await self._enrolments.by_site()
        rows = [
            {
                "id": site.id,
                "name": site.name,
                "url": site.url,
                "tags": site.config.tags,
                "enrolled": site.id in enrolled,
                "health": self._health(site),
            }
            for site in caller.sites
            if matches(site, arguments.get("query", ""))
        ]
        found, more = page_of(rows, arguments)
        return {"sites": found, "total": len(rows), **more}


def matches(site: Site, query: str) -> bool:
    query = query.strip().casefold()
    if query.startswith("tag:"):
        return query[4:] in site.config.tags
    return any(query in each.casefold() for each in (site.id, site.name, site.url, *site.config.tags))
