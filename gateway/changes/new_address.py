"""An item's new address as one change: the item, then the site's own links to it, then redirects."""

import asyncio
import contextlib
from functools import partial
from typing import Any
from urllib.parse import unquote, urlsplit

from gateway.changes import checking
from gateway.changes.change import Actor
from gateway.changes.planning import MOST_ITEMS
from gateway.changes.replacing import refusal_of
from gateway.common import integrations
from gateway.common.errors import Forbidden
from gateway.common.jsonio import Json
from gateway.common.messages import Message, counted, first_of, joined, marked, reworded, with_hint
from gateway.common.tasks import gather_limited
from gateway.common.time_limit import Limit, seconds_left
from gateway.content import planned
from gateway.content.item import Item
from gateway.content.kind import EDIT_THEME, Kind, Step
from gateway.content.kinds.comments import Comments
from gateway.content.kinds.patterns import Patterns
from gateway.content.kinds.posts import Posts
from gateway.content.kinds.terms import Terms
from gateway.content.kinds.users import Users
from gateway.content.posts import moving
from gateway.content.site_kinds import all_kinds, label_of
from gateway.content.text_search import Search
from gateway.markup.links import Moves
from gateway.markup.wording import Wording
from gateway.policy.decision import decide, is_offered

_SHARE_FOR_SEARCHING = 0.6  # The rest is for the checks and the redirects.
_MOST_REDIRECTS = 50
_MOST_NAMED = 10
_NOT_THE_SITES = (Comments, Users, Patterns)  # Visitors, people and themes have written these.
_FOR_THE_REST = "lit-content-replace, with the old and the new address, covers the rest."


async def with_links_mended(actor: Actor, tool: str, steps: list[Step]) -> list[Step]:
    """The last of the steps is the item's own. They stay as they are unless it changes a public address."""
    own = steps[-1]
    if not isinstance(own.kind, Posts | Terms) or own.current is None or not moving.is_moved(own):
        return steps
    if not (addresses := await moving.addresses(own.kind, own, own.current)):
        return steps
    moves = Moves(addresses)
    own.values |= await asyncio.to_thread(_mended, await planned.result_of(own), moves, True)
    found, gaps = await _linking(actor, own.current, addresses, moves)
    refusals = await gather_limited(4, [partial(refusal_of, actor, tool, step) for step in found])
    links = [step for step, refusal in zip(found, refusals, strict=True) if not refusal]
    redirects = await _redirects(actor, tool, addresses)
    note = [
        _moved(own.current, addresses),
        *_followers(own, addresses, len(links), redirects is not None),
        *gaps,
    ]
    own.warnings.append(joined(note))
    own.warnings += [
        Message("Not mended in {item}: {cause}", item=step.current.label, cause=refusal.message)
        for step, refusal in zip(found, refusals, strict=True)
        if refusal and step.current
    ]
    return [*steps, *links, *(redirects or ())]


async def _linking(
    actor: Actor, own: Item, addresses: dict[str, str], moves: Moves
) -> tuple[list[Step], list[str]]:
    """A step for each other item that links to one of the addresses, and what was not searched."""
    if not is_offered(actor.policy, checking.READING):
        return [], [
            Message("The site's own links stay as they are, since this connection may not read them.")
        ]
    # Every address below the item's own begins like it.
    paths = sorted(unquote(urlsplit(each).path).rstrip("/") for each in addresses)
    starts = [each for each in paths if not any(each.startswith(f"{other}/") for other in paths)]
    kinds = await _kinds_with_links(actor)
    steps: list[Step] = []
    with Limit(_SHARE_FOR_SEARCHING * seconds_left(actor.client.site.config.write_seconds)):
        # With a new text, the search reads each match in full, as a write needs it.
        search = Search(actor.client, [Wording(each, each) for each in starts])
        matches = search.everywhere(list(kinds), None)
        async with contextlib.aclosing(matches):
            async for kind, stored, _fields in matches:
                item = planned.item(stored.id, stored.type) or stored
                values = await asyncio.to_thread(_mended, item, moves, isinstance(kind, Posts))
                if values and (item.type, item.id) != (own.type, own.id):
                    steps.append(Step(kind, item, values))
                if len(steps) > MOST_ITEMS:
                    break
    types: list[str] = [
        reworded(name, marked(label_of(name) or kind.label))
        for name, kind in kinds.items()
        if any(gap["type"] == name for gap in search.not_searched)
    ]
    gap = Message(
        "Links were not looked for, or only in part, in: {types}.", types=first_of(types, _MOST_NAMED, ", ")
    )
    return steps, [with_hint(gap, _FOR_THE_REST) if search.resume else gap] if types else []


async def _kinds_with_links(actor: Actor) -> dict[str, Kind]:
    """On a large site time may run out, so menus and whatever else stands on all pages come first."""
    kinds = (
        kind for kind in (await all_kinds(actor.client)).values() if not isinstance(kind, _NOT_THE_SITES)
    )
    return {
        kind.name: kind
        for kind in sorted(kinds, key=lambda kind: (kind.rule != EDIT_THEME, kind.name != "page"))
    }


def _mended(item: Item, moves: Moves, has_link_fields: bool) -> Json:
    """Only in a post's fields is a bare path taken for a link. Elsewhere it may be where a redirect starts."""

    def mended(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(mended, value))
        if isinstance(value, dict):
            return {key: mended(each) for key, each in value.items()}
        return moves.made_in(value, has_link_fields) if isinstance(value, str) else value

    return item.fields.without_lone_copy(item.differing({key: mended(item.state[key]) for key in item.texts}))


async def _redirects(actor: Actor, tool: str, addresses: dict[str, str]) -> list[Step] | None:
    """None unless every address gets one."""
    active = integrations.named(await actor.client.components())
    plan = next((each.redirect_steps for each in active if each.redirect_steps), None)
    if plan is None or len(addresses) > _MOST_REDIRECTS:
        return None
    found = await gather_limited(4, [partial(plan, actor.client, *each) for each in addresses.items()])
    steps = [step for some in found for step in some]
    try:
        decide(actor.policy, await checking.rules_of(actor, tool, steps))
    except Forbidden:
        return None
    return steps if all(found) else None


def _moved(item: Item, addresses: dict[str, str]) -> Message:
    if item.link not in addresses:
        return Message("The addresses below {item} change.", item=item.label)
    new = unquote(addresses[item.link])
    if len(addresses) == 1:
        return Message("The address of {item} changes to {link}.", item=item.label, link=new)
    return Message(
        "The address of {item} changes to {link}, and those below it follow.", item=item.label, link=new
    )


def _followers(own: Step, addresses: dict[str, str], count: int, is_redirected: bool) -> list[str]:
    notes: list[str] = []
    if count:
        notes.append(
            counted(
                "The links in {count} other item are mended.",
                "The links in {count} other items are mended.",
                count,
            )
        )
    if is_redirected or moving.is_remembered(own):
        return [*notes, Message("Whoever opens the old address is led to the new one.")]
    old = unquote(next(iter(addresses)))
    return [
        *notes,
        Message("{link} will not redirect, so bookmarks and links from other websites may break.", link=old),
    ]
