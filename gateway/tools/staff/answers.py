"""Many sites' answers, fitted into one reply."""

import heapq

from gateway.common.jsonio import Json, as_dict
from gateway.tools import sizes

_CHANGE_ID = 24  # No id of a change is longer.
_SHORTENED = (
    "The reply is too long for every site's answer, so some have a code or a change only. "
    "Call again for those with lit_too_large, or raise max_chars."
)


class Answers:
    """Every site has an entry. The longest are shortened first, and as they come, so that none is held in vain."""

    def __init__(self, site_ids: list[str], room: int) -> None:
        self.entries: list[Json] = [{"site": each, **_short({})} for each in site_ids]
        self._room = room - sizes.size(self.entries)
        # A heap, with the entry on top whose shortening saves the most.
        self._not_shortened: list[tuple[int, int, Json]] = []

    def add(self, position: int, outcome: Json) -> None:
        site = {"site": self.entries[position]["site"]}
        full, short = site | outcome, site | _short(outcome)
        length = sizes.size(full)
        self._room -= length - sizes.size(self.entries[position])
        self.entries[position] = full
        heapq.heappush(self._not_shortened, (sizes.size(short) - length, -position, short))
        while self._room < 0 and self._not_shortened:
            growth, negated_position, short = heapq.heappop(self._not_shortened)
            self.entries[-negated_position] = short
            self._room -= growth

    def reply(self) -> Json:
        shortened = len(self.entries) - len(self._not_shortened)
        return {"results": self.entries} | ({"shortened": shortened, "note": _SHORTENED} if shortened else {})


def longest_short(site_id: str) -> Json:
    """The room that a site needs in a reply, whatever it answers."""
    return {"site": site_id, **_short({"result": {"state": "proposed", "change": "0" * _CHANGE_ID}})}


def _short(outcome: Json) -> Json:
    result = as_dict(outcome.get("result"))
    # A proposal keeps its id, since asking again would make another.
    if result.get("state") == "proposed" and isinstance(change := result.get("change"), str):
        return {"result": {"change": change[:_CHANGE_ID], "state": "proposed"}}
    return {"error": {"code": as_dict(outcome.get("error")).get("code", "lit_too_large")}}
