"""Reading and writing an event of The Events Calendar.

Dates, cost and the like go through the calendar's API, which derives what its queries need. That API
publishes drafts and clears what is not sent, so everything is sent. It also strips backslashes and
returns only rendered text, so text and status go through core.
"""

import contextlib
import html
from collections.abc import Iterator
from dataclasses import replace

from gateway.common.errors import GatewayError
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig, texts_in
from gateway.tools.caller import Caller
from gateway.tools.integrations.content import types
from gateway.tools.integrations.content.posts import META, Post, PostEditor
from gateway.wordpress.failures import SiteError

EVENTS = "tribe/events/v1/events"
EVENT = "event."
_COPIED = (
    *("start_date", "end_date", "all_day", "timezone"),
    *("featured", "sticky", "show_map", "show_map_link", "hide_from_listings"),
)


class EventEditor(PostEditor):
    async def read(self, post_id: int) -> Post:
        return await self.with_details(post_id, as_dict(await self.caller.visit.get(f"{EVENTS}/{post_id}")))

    async def with_details(self, post_id: int, event: Json) -> Post:
        if "start_date" not in event:
            raise SiteError("bad_reply", detail="not an event")
        post = await super().read(post_id)
        # With the block editor on, core shows the same values again as meta.
        state = {key: value for key, value in post.state.items() if not key.startswith(f"{META}_Event")}
        return replace(post, state=state | {EVENT + key: value for key, value in details_of(event).items()})

    async def write(self, current: Post, changes: Json) -> None:
        details = {key.removeprefix(EVENT): value for key, value in changes.items() if key.startswith(EVENT)}
        others = {key: value for key, value in changes.items() if not key.startswith(EVENT)}
        if details:
            visit, route = self.caller.visit, f"{EVENTS}/{current.id}"
            kept = {
                "status": current.state["status"],
                "date": dig(await visit.get(route), "date"),
                "image": current.state.get("featured_media") or None,
            }
            await visit.write("POST", route, request_body(current.group(EVENT) | details | kept))
        with half_done(current.id) if details else contextlib.nullcontext():
            await super().write(current, others)


@contextlib.contextmanager
def half_done(event_id: int) -> Iterator[None]:
    """A failure after the calendar has been written to must not read as if nothing had happened."""
    try:
        yield
    except GatewayError as error:
        partial = GatewayError(
            error.message, f"Event {event_id} has its dates, but maybe not its text. Read it."
        )
        partial.code = "lit_outcome_unknown"
        raise partial from None


async def editor_for(caller: Caller, slug: str) -> PostEditor:
    return (EventEditor if slug == types.EVENT else PostEditor)(caller, await types.named(caller, slug))


def details_of(event: Json) -> Json:
    website = html.unescape(as_text(event.get("website")))
    return {key: event.get(key) for key in _COPIED} | {
        "cost": _cost(event),
        "website": "" if website == event.get("url") else website,  # The calendar's stand-in for none.
        "venue": dig(event, "venue", "id"),
        "organizer": [organizer.get("id") for organizer in dicts_in(event.get("organizer"))],
    }


def request_body(values: Json) -> Json:
    return {
        key: value
        for key, value in values.items()
        if value is not None and value != [] and (key, value) != ("timezone", "")
    }


def _cost(event: Json) -> str:
    """As it was typed. The `cost` field is formatted, and gains the site's currency sign."""
    details = as_dict(event.get("cost_details"))
    values = texts_in(details.get("values"))
    if len(values) != 1 or not values[0][:1].isdigit():  # `values` has words in lower case.
        return html.unescape(as_text(event.get("cost")))
    symbol = html.unescape(as_text(details.get("currency_symbol")))
    if symbol in values[0]:
        return values[0]
    return (
        values[0] + symbol
        if details.get("currency_position") in ("suffix", "postfix")
        else symbol + values[0]
    )
