"""An event as the undo records of format 1 hold it. Like a migration, this never changes."""

import html
from datetime import datetime, timedelta

from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig, texts_in

ROUTE = "tribe/events/v1/events"
_COPIED = (
    *("start_date", "end_date", "all_day", "timezone"),
    *("featured", "sticky", "show_map", "show_map_link", "hide_from_listings"),
)


def state_of(event: Json) -> Json:
    website = html.unescape(as_text(event.get("website")))
    return {key: event.get(key) for key in _COPIED} | {
        "website": "" if website == event.get("url") else website,
        "venue": dig(event, "venue", "id"),
        "organizer": [organizer.get("id") for organizer in dicts_in(event.get("organizer"))],
        "cost": _cost(event),
    }


def whole_days(state: Json) -> Json:
    """The dates of an all-day event, as later formats have them."""
    start, end = (datetime.fromisoformat(state[key]) for key in ("start_date", "end_date"))
    last = max(start.date(), (end - timedelta(hours=start.hour, minutes=start.minute)).date())
    return {"start_date": f"{start.date()} 00:00:00", "end_date": f"{last} 23:59:59"}


def _cost(event: Json) -> str:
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
