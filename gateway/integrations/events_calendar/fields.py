"""An event of The Events Calendar.

Dates and the like go through the calendar's API, which derives what its queries need. Text and status go
through core. With a block theme or the block editor, core also has the cost and the website as they were
typed, and puts back what the calendar's API has respelled. Elsewhere the companion does that.
"""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from gateway.integrations.events_calendar import api
from gateway.integrations.events_calendar import cost as event_cost
from gateway.sdk import (
    META,
    Collection,
    Field,
    Flag,
    Forbidden,
    Given,
    Item,
    Json,
    ListOf,
    Message,
    Post,
    PostFields,
    PostType,
    Reference,
    SiteClient,
    Step,
    Text,
    Type,
    _,
    as_dict,
    as_text,
    closed,
    companion,
    dig,
    invalid,
    names,
    paths,
    post_types,
    raw,
    within,
)

TYPE = "tribe_events"
EVENT = "event."
_VENUES = "wp/v2/tribe_venue"
_AS_TYPED = {
    "cost": "_EventCost",
    "currency_symbol": "_EventCurrencySymbol",
    "currency_position": "_EventCurrencyPosition",
    "website": "_EventURL",
}
_OWN_META = {"tribe_venue": "_Venue", "tribe_organizer": "_Organizer"}
_CONTACT = [
    Field(META + key, paths.MetaText(), label, place=(), closed=("meta", key))
    for key, label in {
        "_VenueAddress": _("Street"),
        "_VenueZip": _("Postal code"),
        "_VenueCity": _("Town"),
        "_VenuePhone": _("Phone"),
        "_VenueURL": _("Website"),
        "_OrganizerPhone": _("Phone"),
        "_OrganizerEmail": _("E-mail address"),
        "_OrganizerWebsite": _("Website"),
    }.items()
]


class _Cost(Text):
    def same(self, sent: Any, stored: Any) -> bool:
        return super().same(sent, stored) or event_cost.same_numbers(as_text(sent), as_text(stored))


class _ShownCost(_Cost):
    def searched_as(self, value: Any) -> None:
        return None


class _Website(Text):
    def same(self, sent: Any, stored: Any) -> bool:
        return super().same(sent, stored) or unquote(as_text(sent)) == unquote(as_text(stored))


@dataclass(frozen=True)
class _Alike(Type):
    """The calendar stores any of these spellings for another."""

    spellings: Sequence[str]

    def same(self, sent: Any, stored: Any) -> bool:
        return super().same(sent, stored) or (sent in self.spellings and stored in self.spellings)


class _Zone(_Alike):
    def for_pages(self) -> Json:
        return {"type": "time-zone"}


class _Position(_Alike):
    def for_pages(self) -> Json:
        after = dict.fromkeys(self.spellings, _("After the amount"))
        return {"choices": {"prefix": _("Before the amount"), **after}}


class _Moment(Type):
    def for_pages(self) -> Json:
        return {"type": "date-time"}


class _Venue(Reference):
    async def parse(self, value: Any, given: Given) -> Any:
        return await _venue_named(given.client, value) if isinstance(value, str) else value


def _field(name: str, value_type: Type, label: str, **more: Any) -> Field:
    return Field(EVENT + name, value_type, label, place=(), argument=(name,), **more)


_COST = _field(
    "cost", _Cost(), _("Cost"), changes_too=[f"{EVENT}currency_symbol", f"{EVENT}currency_position"]
)
_WEBSITE = _field("website", _Website(), _("Website"))
_FIELDS = (
    _field("start_date", _Moment(), _("Start")),
    _field("end_date", _Moment(), _("End")),
    _field("all_day", Flag(), _("All day"), none=False),
    _field("timezone", _Zone(("UTC", "UTC+0")), _("Time zone")),
    _field("featured", Flag(), _("Featured"), none=False),
    _field("sticky", Flag(), _("Stays at the top")),
    _field("show_map", Flag(), _("Map")),
    _field("show_map_link", Flag(), _("Link to a map")),
    _field("hide_from_listings", Flag(), _("Hidden from listings")),
    _COST,
    _field("currency_symbol", Type(), _("Currency")),
    _field("currency_position", _Position(event_cost.AFTER), _("Place of the currency")),
    _WEBSITE,
    _field("venue", _Venue(_VENUES), _("Venue")),
    _field("organizer", ListOf(Reference("wp/v2/tribe_organizer")), _("Organizer")),
)
# Where the site may hold words beside the amount that it shows, a replace must not save the event without them.
_WITHOUT_WORDS = {
    _COST: replace(_COST, type=_ShownCost(), is_read_exactly=False),
    _WEBSITE: replace(_WEBSITE, type=Type()),
}


class CalendarMeta(PostFields):
    """The calendar registers its meta for every post type, so this leaves each type only its own.

    An event's meta is left out too, because `Events` has it as fields.
    """

    needs_detection = False
    is_in_meta = True

    def __init__(self, client: SiteClient, post_type: PostType) -> None:
        super().__init__(client, post_type)
        self._own = _OWN_META.get(post_type.slug)
        self.ignored = [
            f"{META}{prefix}*" for prefix in sorted({"_Event", *_OWN_META.values()}) if prefix != self._own
        ]

    async def read(self, posts: list[Post]) -> None:
        for post in posts:
            if not self._own or within(as_dict(post.reply.get("meta")), self._own):
                continue
            if not closed.take(post, *_CONTACT):
                post.note_unsearched(
                    "only address and contact details, which this site does not open to REST"
                )

    async def reaches_visitors(self, step: Step) -> bool:
        """A published event shows its venue and organizer whatever their status."""
        return step.current is not None and self._own is not None


class Events(PostFields):
    post_types = (TYPE,)
    fields = _FIELDS
    needs_detection = False

    async def read(self, posts: list[Post]) -> None:
        events = await api.read(self.client, [post.id for post in posts if post.state["status"] != "trash"])
        for post in posts:
            event, meta = events.get(post.id, {}), as_dict(post.reply.get("meta"))
            stored = as_dict(closed.row_of(post).get("meta"))
            is_closed = post.facts["is_closed"] = _AS_TYPED["cost"] in stored.keys() - meta.keys()
            meta = {key: as_text(value) for key, value in stored.items()} if is_closed else meta
            typed = post.facts["typed"] = {name: meta[key] for name, key in _AS_TYPED.items() if key in meta}
            post.facts["event"] = {
                "date": event.get("date"),
                "start": event.get("start_date"),
                "venue": dig(event, "venue", "venue"),
            }
            post.facts["is_recurring"] = _is_recurring(post.reply, event)
            details = api.details_of(event) | typed if event else {}
            may_hide_words = not typed and event_cost.may_hide_words(details.get("cost", ""))
            for field in self.fields:
                if event:
                    own = _WITHOUT_WORDS.get(field, field) if may_hide_words else field
                    is_typed = is_closed and field.argument_name in typed
                    post.add(replace(own, closed=()) if is_typed else own, details[field.argument_name])
                else:  # `check` refuses these, and says why.
                    post.declare(field)

    async def describe(self, item: Item) -> Json:
        return summary(item)

    async def check(self, step: Step) -> list[str]:
        changed, held = within(step.values, EVENT), within(step.before, EVENT)
        cost = changed.get("cost", "")
        is_respelled = event_cost.has_words(cost) and event_cost.for_calendar(held | changed) != cost
        if is_respelled and not await self._has_typed_cost():
            hint = "Give only the amounts, and put the words into the description. The companion plugin would help."
            raise invalid(
                names.of_argument(_COST),
                Message("this site would store it without its words, to keep its currency"),
                hint,
            )
        if (event := step.current) is None:
            return []
        if event.facts["is_recurring"]:
            raise Forbidden(
                Message(
                    "{item} is a recurring event, and a save over REST can change or break its whole series.",
                    item=event.label,
                ),
                "It has to be changed in wp-admin. Tell the user.",
            )
        if changed and not held:
            hint = "Restore it first with lit-content-set-status, if it is in the trash."
            raise invalid(
                "id", Message("the calendar does not give the dates of {item}", item=event.label), hint
            )
        if not changed or (event.facts["typed"] and not event.facts["is_closed"]):
            return []
        warnings: list[str] = []
        if _may_hide_words(event) and not await self._leaves_cost(event, changed):
            shown = held["cost"][:100]
            if "cost" not in changed:
                raise invalid(
                    names.of_argument(_COST),
                    Message(
                        "is needed, since the calendar stores it anew in this save, and this site does not give it as "
                        "it was typed. Visitors see {cost}, but wp-admin may have words beside that",
                        cost=shown,
                    ),
                    "Ask the user for the cost, and pass it to lit-events-update. The companion plugin would help.",
                )
            if step.undoes is None:
                warnings.append(
                    Message(
                        "This site does not give a cost as it was typed. Undo stores it as the calendar showed it, {cost}.",
                        cost=shown,
                    )
                )
        if changed.get("venue") and not held["venue"]:
            warnings.append(
                Message("On this site a venue can be removed only in wp-admin, so undo leaves it.")
            )
        return warnings

    async def create(self, values: Json) -> int:
        return await api.create(self.client, values["title"], within(values, EVENT))

    async def write(self, current: Item, values: Json) -> None:
        changed, typed = within(values, EVENT), current.facts["typed"]
        if needs_api := bool(changed.keys() - typed.keys()):
            await self._write_through_api(current, changed, typed)
        if changed and current.facts["is_closed"]:
            meta = {_AS_TYPED[key]: changed.get(key, value) for key, value in typed.items()}
            await closed.write_meta(self.client, current, meta, is_saved_since=needs_api)

    async def _write_through_api(self, current: Item, changed: Json, typed: Json) -> None:
        details = current.group(EVENT) | changed
        if await self._leaves_cost(current, changed):
            await api.write_only(self.client, current, changed, details)
        else:
            # The calendar's API refuses some addresses that its form takes, so those are stored afterwards.
            is_odd = "website" in typed and not re.fullmatch(r"https?://\S+", details["website"])
            await api.write_all(self.client, current, details | ({"website": ""} if is_odd else {}))

    async def complete(self, body: Json, current: Item | None, values: Json) -> None:
        """Sends the typed values with each save through core, since one without the cost rewrites it."""
        changed = within(values, EVENT)
        is_saved = changed or (current and any(current.fields[key].in_rest for key in values))
        if current and current.facts["typed"] and not current.facts["is_closed"] and is_saved:
            typed = {key: changed.get(key, value) for key, value in current.facts["typed"].items()}
            body.setdefault("meta", {}).update({_AS_TYPED[key]: value for key, value in typed.items()})
            if changed.get("venue", True) is None:
                body["meta"]["_EventVenueID"] = []

    async def _has_typed_cost(self) -> bool:
        schema = await post_types.schema(self.client, self.post_type)
        is_open = _AS_TYPED["cost"] in as_dict(dig(schema, "meta", "properties"))
        return is_open or await companion.is_active(self.client)

    async def _leaves_cost(self, event: Item, changed: Json) -> bool:
        """Whether to use the new API. It switches the map on, so it serves only where the map is on."""
        held = event.group(EVENT)
        return (
            not event.facts["typed"]
            and api.can_write_only(changed, held | changed)
            and held["show_map"]
            and held["show_map_link"]
            and await api.has_new_api(self.client)
        )


async def _venue_named(client: SiteClient, name: str) -> int:
    query: Json = {"search": name, "context": "edit", "status": "any", "_fields": "id,title"}
    listing = await Collection(client.rest, _VENUES, query).all()
    # WordPress counts the venues of others that an author may not edit, so a gap is no fault here.
    similar = {each["id"]: html.unescape(raw(each, "title")) for each in listing.replies}
    found = [each for each, title in similar.items() if title.strip().casefold() == name.strip().casefold()]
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
