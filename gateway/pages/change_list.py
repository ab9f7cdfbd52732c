"""What is asked of a list of changes, in a site's portal or on the staff pages."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from gateway.changes.history import Seen
from gateway.common.text import visible
from gateway.store.states import State
from gateway.web import paging
from gateway.web.paging import Page

SIZE = 25


class ChangeQuery(NamedTuple):
    waiting: bool
    search: str
    state: str
    number: int  # Of the page.

    @classmethod
    def of(cls, query: Mapping[str, str], waiting: bool) -> "ChangeQuery":
        if waiting:
            return cls(True, "", "waiting", paging.number_in(query))
        state = query.get("state", "")
        return cls(False, search_in(query), state if state in [*State] else "", paging.number_in(query))

    @property
    def states(self) -> list[str]:
        return [self.state] if self.state else []

    def values(self, found: Sequence[Seen], total: int, only_site: str = "") -> dict[str, Any]:
        """For templates/portal/list.html."""
        return {
            "waiting": self.waiting,
            "changes": Page(found, self.number, total, SIZE),
            "query": {"q": self.search, "state": self.state, "site": only_site},
            "states": list(State),
        }


def search_in(query: Mapping[str, str]) -> str:
    return visible(query.get("q", ""))[:200]
