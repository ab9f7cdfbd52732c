"""An event of The Events Calendar.

Dates and the like go through the calendar's API, which derives what its queries need. Text and status go
through core. With a block theme or the block editor, core also has the cost and the website as they were
typed, and puts back what the calendar's API has respelled.
"""

import html
import re
from typing import Any
from urllib.parse import unquote

from gateway.common.errors import Forbidden, invalid
from gateway.common.jsonio import Json, as_dict, as_text, dig
from gateway.content import paging, post_types
from gateway.content.item import Item, within
from gateway.content.kind import UNSEARCHED, Step
from gateway.content.posts.custom_fields import META
from gateway.content.posts.post_fields import FieldGroup, Post
from gateway.content.resource import raw
from gateway.integrations.events_calendar import api as calendar_api
from gateway.integrations.events_calendar import cost as event_cost
from gateway.markup.forms import Form
from gateway.wordpress import facts

EVENT = "event."
_VENUES = "wp/v2/tribe_venue"
_AS_TYPED = {
    "cost": "_EventCost",
    "currency_symbol": "_EventCurrencySymbol",
    "currency_position": "_EventCurrencyPosition",
    "website": "_EventURL",
}
_OWN_META = {"tribe_venue": "_Venue", "tribe_organizer": "_Organizer"}


class CalendarMeta(FieldGroup):
    """The calendar registers its meta for every post type. An event's is in `Calendar`."""

    prefixes = ()

    async def read(self, posts: list[Post]) -> None:
        others = {"_Event", *_OWN_META.values()} - {_OWN_META.get(self.post_type.slug)}
        foreign = tuple(META + prefix for prefix in others)
        for post in posts:
            for key in [key for key in post.state if key.startswith(foreign)]:
                del post.state[key]
            if (own := _OWN_META.get(self.post_type.slug)) and not within(post.state, META + own):
                post.facts[UNSEARCHED] = (
                    "only address and contact details, which this site does not open to REST"
                )

    async def reaches_visitors(self, step: Step) -> bool:
        """A published event shows its venue and organizer whatever their status."""
        return step.current is not None and self.post_type.slug in _OWN_META


class Calendar(FieldGroup):
    prefixes = (EVENT,)

    async def applies(self) -> bool:
        return self.post_type.slug == post_types.EVENT

    async def read(self, posts: list[Post]) -> None:
        ids = [post.reply["id"] for post in posts if post.state["status"] != "trash"]
        events = await calendar_api.read(self.client, ids)
        for reply, state, known in posts:
            event, meta = events.get(reply["id"], {}), as_dict(reply.get("meta"))
            known["typed"] = {name: meta[key] for name, key in _AS_TYPED.items() if key in meta}
            known["event"] = {
                "date": event.get("date"),
                "start": event.get("start_date"),
                "venue": dig(event, "venue", "venue"),
            }
            known["is_recurring"] = _is_recurring(reply, event)
            if event:
                details = calendar_api.details_of(event) | known["typed"]
                state |= {EVENT + key: value for key, value in details.items()}

    async def describe(self, item: Item, described: Json) -> None:
        described |= summary(item)

    def texts(self, item: Item) -> dict[str, Form]:
        keys = () if _may_hide_words(item) else (f"{EVENT}cost", f"{EVENT}website")
        return {key: Form.PLAIN for key in keys if key in item.state}

    async def shown(self, key: str, value: Any) -> Any:
        if key != f"{EVENT}venue" or type(value) is not int:
            return value
        venue = await facts.get_if_allowed(self.client.rest, f"{_VENUES}/{value}", {"_fields": "title"})
        return f"{html.unescape(as_text(dig(venue, 'title', 'rendered')))} (id {value})"

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        if not (key.startswith(EVENT) and isinstance(sent, str) and isinstance(stored, str)):
            return False
        return {
            "cost": event_cost.same_numbers(sent, stored),
            "currency_position": sent in event_cost.AFTER and stored in event_cost.AFTER,
            "timezone": {sent, stored} == {"UTC+0", "UTC"},
            "website": unquote(sent) == unquote(stored),
        }.get(key.removeprefix(EVENT), False)

    async def plan(self, current: Item | None, arguments: Json) -> Json:
        details = dict(arguments.pop("event", {}))
        details |= event_cost.symbol_in(details.get("cost", ""))
        if isinstance(details.get("venue"), str):
            details["venue"] = await self._venue_named(details["venue"])
        return {EVENT + key: value for key, value in details.items()}

    async def check(self, step: Step) -> list[str]:
        changed, held = within(step.values, EVENT), within(step.before, EVENT)
        cost = changed.get("cost", "")
        is_respelled = event_cost.has_words(cost) and event_cost.for_calendar(held | changed) != cost
        if is_respelled and not await self._has_typed_cost():
            hint = "Give only the amounts, and put the words into the description. Or use wp-admin."
            raise invalid("cost", "this site would store it without its words, to keep its currency", hint)
        if (event := step.current) is None:
            return []
        if event.facts["is_recurring"]:
            raise Forbidden(
                f"{event.label} is a recurring event, and a save over REST can change or break its whole series.",
                "It has to be changed in wp-admin. Tell the user.",
            )
        if changed and not held:
            hint = "Restore it first with lit-content-set-status, if it is in the trash."
            raise invalid("id", f"the calendar does not give the dates of {event.label}", hint)
        if not changed or event.facts["typed"]:
            return []
        warnings = []
        if _may_hide_words(event) and not await self._leaves_cost(event, changed):
            shown = held["cost"][:100]
            if "cost" not in changed:
                raise invalid(
                    "cost",
                    "is needed, since the calendar stores it anew in this save, and this site does not give it "
                    f"as it was typed. Visitors see {shown}, but wp-admin may have words beside that",
                    "Ask the user for the cost, and pass it to lit-events-update. Or use wp-admin.",
                )
            if step.undoes is None:
                warnings.append(
                    f"This site does not give a cost as it was typed. Undo stores it as the calendar showed it, {shown}."
                )
        if changed.get("venue") and not held["venue"]:
            warnings.append("On this site a venue can be removed only in wp-admin, so undo leaves it.")
        return warnings

    def side_effects(self, values: Json) -> frozenset[str]:
        following = ("currency_symbol", "currency_position") if f"{EVENT}cost" in values else ()
        return frozenset(EVENT + name for name in following)

    def keeps_unchanged(self, key: str, current: Item) -> bool:
        return key == f"{EVENT}cost" and _may_hide_words(current)

    def writes_itself(self, key: str) -> bool:
        return key.startswith(EVENT)

    async def create(self, values: Json) -> int:
        return await calendar_api.create(self.client, values["title"], within(values, EVENT))

    async def write(self, current: Item, values: Json) -> None:
        changed, typed = within(values, EVENT), current.facts["typed"]
        if not changed.keys() - typed.keys():
            return
        details = current.group(EVENT) | changed
        if await self._leaves_cost(current, changed):
            await calendar_api.write_only(self.client, current, changed, details)
        else:
            # The calendar refuses some addresses that its own form takes.
            is_odd = "website" in typed and not re.fullmatch(r"https?://\S+", details["website"])
            await calendar_api.write_all(self.client, current, details | ({"website": ""} if is_odd else {}))

    def add_to_body(self, current: Item | None, values: Json, body: Json) -> None:
        """Any save through core that leaves out the cost rewrites it."""
        changed = within(values, EVENT)
        if current and current.facts["typed"] and (body or changed):
            typed = {key: changed.get(key, value) for key, value in current.facts["typed"].items()}
            body.setdefault("meta", {}).update({_AS_TYPED[key]: value for key, value in typed.items()})
            if changed.get("venue", True) is None:
                body["meta"]["_EventVenueID"] = []

    async def _has_typed_cost(self) -> bool:
        schema = await post_types.schema(self.client, self.post_type)
        return _AS_TYPED["cost"] in as_dict(dig(schema, "meta", "properties"))

    async def _leaves_cost(self, event: Item, changed: Json) -> bool:
        """Whether to use the new API. It switches the map on, so it serves only where the map is on."""
        held = event.group(EVENT)
        return (
            not event.facts["typed"]
            and calendar_api.can_write_only(changed, held | changed)
            and held["show_map"]
            and held["show_map_link"]
            and await calendar_api.has_new_api(self.client)
        )

    async def _venue_named(self, name: str) -> int:
        query: Json = {"search": name, "context": "edit", "status": "any", "_fields": "id,title"}
        listing = await paging.Collection(self.client.rest, _VENUES, query).all()
        # WordPress counts the venues of others that an author may not edit, so a gap is no fault here.
        similar = {each["id"]: html.unescape(raw(each, "title")) for each in listing.replies}
        found = [
            each for each, title in similar.items() if title.strip().casefold() == name.strip().casefold()
        ]
        if len(found) != 1:
            choices = "; ".join(f"{similar[each]} (id {each})" for each in found or similar)[:1000] or "none"
            problem = f"{len(found)} venues are called {name[:100]}. Similar: {choices}"
            raise invalid("venue", problem, "Give an id, or first create a tribe_venue and publish it.")
        return int(found[0])


def summary(event: Item) -> Json:
    venue = html.unescape(as_text(event.facts["event"]["venue"]))
    more = {"venue_name": venue, "recurring": event.facts["is_recurring"]}
    return event.group(EVENT) | {key: value for key, value in more.items() if value}


def _may_hide_words(event: Item) -> bool:
    return not event.facts["typed"] and event_cost.may_hide_words(event.state.get(f"{EVENT}cost", ""))


def _is_recurring(reply: Json, event: Json) -> bool:
    """The Pro plugin keeps the rules in meta, and gives each occurrence an address with its day."""
    rules = as_text(dig(reply, "meta", "_tribe_blocks_recurrence_rules"))
    occurrence = rf"/{re.escape(as_text(reply.get('slug')))}/(\d{{4}}-\d\d-\d\d|all)/|[?&]eventDate="
    links = f"{reply.get('link')} {event.get('url')}"
    return rules not in ("", "[]") or event.get("recurring") is True or bool(re.search(occurrence, links))
