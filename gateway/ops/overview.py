"""Any list of sites, with what needs attention first."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gateway.ops.doctor import HARMLESS
from gateway.ops.health import Health, Status
from gateway.web.paging import Page
from gateway.wordpress.failures import CAUSES
from gateway.wordpress.site import Site

_ORDER = ("failing", "unchecked", "limited", "healthy", "disabled")
_MOST_TAGS = 30
_MEANINGS = {code: what for code, (what, _) in CAUSES.items()}
# The doctor words these two with one site's details, so a count over many sites needs general words.
_MEANINGS |= {
    "wordpress_url_differs": "The login page is outside the configured addresses.",
    "wrong_endpoint": "The MCP server is not at the configured endpoint.",
}


class Row(NamedTuple):
    site: Site
    status: Status


class Cause(NamedTuple):
    code: str
    meaning: str
    sites: int
    is_failing: bool


@dataclass(frozen=True)
class Overview:
    states: Counter[str]
    causes: list[Cause]
    tags: list[tuple[str, int]]
    checking: int
    page: Page[Row]


def overview(sites: Iterable[Site], health: Health, query: Mapping[str, str]) -> Overview:
    """The counts cover all `sites`; the page follows `q`, `tag`, `state` and `cause` in the query."""
    rows = [Row(site, health.of(site)) for site in sites]
    shown = [row for row in rows if _matches(row, query)]
    shown.sort(key=lambda row: (_ORDER.index(row.status.state), row.site.name.casefold(), row.site.id))
    return Overview(
        states=Counter(row.status.state for row in rows),
        causes=_causes(rows),
        tags=sorted(Counter(tag for row in rows for tag in row.site.config.tags).most_common(_MOST_TAGS)),
        checking=sum(row.status.is_checking for row in rows),
        page=Page.of(shown, query),
    )


def _matches(row: Row, query: Mapping[str, str]) -> bool:
    site, status = row
    text = " ".join((site.id, site.name, site.url, *site.config.tags)).casefold()
    return (
        all(word in text for word in query.get("q", "").casefold().split())
        and query.get("tag", "") in ("", *site.config.tags)
        and query.get("state", "") in ("", status.state)
        and query.get("cause", "") in ("", *(finding.code for finding in status.findings))
    )


def _causes(rows: list[Row]) -> list[Cause]:
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for _, status in rows:
        for finding in status.findings:
            counts[finding.code] += 1
            examples[finding.code] = finding.cause
    causes = [
        Cause(code, _MEANINGS.get(code, examples[code]), number, code not in HARMLESS)
        for code, number in counts.most_common()
    ]
    return sorted(causes, key=lambda cause: not cause.is_failing)
