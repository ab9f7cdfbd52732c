"""An event of The Events Calendar.

Dates, cost and the like go through the calendar's API, which derives what its queries need. That API
publishes drafts and clears what is not sent, so everything is sent. It also strips backslashes and
returns only rendered text, so text and status go through core.
"""

import html
from functools import partial

from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig, texts_in
from gateway.common.tasks import gather_limited
from gateway.content import post_types
from gateway.content.fields.custom import META
from gateway.content.fields.group import FieldGroup, Post
from gateway.content.item import Item, within
from gateway.wordpress.failures import SiteError

EVENTS = "tribe/events/v1/events"
EVENT = "event."
_COPIED = (
    *("start_date", "end_date", "all_day", "timezone"),
    *("featured", "sticky", "show_map", "show_map_link", "hide_from_listings"),
)


class Calendar(FieldGroup):
    prefixes = (EVENT,)

    async def applies(self) -> bool:
        return self.post_type.slug == post_types.EVENT

    async def read(self, posts: list[Post]) -> None:
        await gather_limited(4, [partial(self._read_one, post) for post in posts])

    async def describe(self, item: Item, described: Json) -> None:
        described |= item.group(EVENT)

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        return {EVENT + key: value for key, value in arguments.pop("event", {}).items()}

    def writes_itself(self, key: str) -> bool:
        return key.startswith(EVENT)

    async def create(self, values: Json) -> int:
        body = _body(within(values, EVENT) | {"title": values["title"], "status": "draft"})
        event_id = dig(await self.client.rest.write("POST", EVENTS, body), "id")
        if type(event_id) is not int:
            raise SiteError("bad_reply", may_have_run=True)
        return event_id

    async def write(self, current: Item, values: Json) -> None:
        if details := within(values, EVENT):
            kept = {
                "status": current.state["status"],
                "date": current.facts["event_date"],
                "image": current.state.get("featured_media") or None,
            }
            body = _body(current.group(EVENT) | details | kept)
            await self.client.rest.write("POST", f"{EVENTS}/{current.id}", body)

    async def _read_one(self, post: Post) -> None:
        event = as_dict(await self.client.rest.get(f"{EVENTS}/{post.reply['id']}"))
        if "start_date" not in event:
            raise SiteError("bad_reply", detail="not an event")
        # With the block editor on, core shows the same values again as meta.
        for key in [key for key in post.state if key.startswith(f"{META}_Event")]:
            del post.state[key]
        post.state.update({EVENT + key: value for key, value in details_of(event).items()})
        post.facts["event_date"] = event.get("date")


def details_of(event: Json) -> Json:
    website = html.unescape(as_text(event.get("website")))
    return {key: event.get(key) for key in _COPIED} | {
        "cost": _cost(event),
        "website": "" if website == event.get("url") else website,  # The calendar's stand-in for none.
        "venue": dig(event, "venue", "id"),
        "organizer": [organizer.get("id") for organizer in dicts_in(event.get("organizer"))],
    }


def _body(values: Json) -> Json:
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
