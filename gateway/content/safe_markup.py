"""Refuses a write that WordPress would save with damage."""

import asyncio
import contextlib
from collections.abc import Callable

from gateway.common.errors import Forbidden
from gateway.common.jsonio import Json, dicts_in
from gateway.common.messages import Message, joined, shortened
from gateway.content import markup_filter, names, rights
from gateway.content.kind import Step
from gateway.content.resource import EDIT, links_of
from gateway.markup import exact_edits
from gateway.wordpress.rest import RestRefused

_UNFILTERED = "wp:action-unfiltered-html"
_LONG = 2000
_MOST_NAMED = 10


async def check_content(step: Step) -> list[str]:
    """Damage that the item already had stops no edit."""
    if "content" not in step.values or step.undoes is not None:
        return []
    before, after = step.before.get("content", ""), step.values["content"]
    await asyncio.to_thread(exact_edits.check_edit, before, after)
    if len(before) > max(_LONG, 2 * len(after)):
        return [
            Message("The content is now less than half as long. If that was not intended, undo this change.")
        ]
    return []


async def check_filter(step: Step, excerpt: str = "excerpt") -> None:
    """Without the right to unfiltered HTML, WordPress filters all of an item's texts on any save."""
    keys = {"title": "title", "content": "content", "excerpt": excerpt}
    texts = {name: step.result[key] for name, key in keys.items() if step.result.get(key)}
    if not any("<" in text for text in texts.values()) or await keeps_markup(step):
        return
    await _refuse_loss(step, texts)


async def check_fields_survive(step: Step, texts: list[str]) -> None:
    """For a plugin that filters its fields as WordPress filters content."""
    marked_up = [text for text in texts if "<" in text]
    if marked_up and not await keeps_markup(step):
        await _refuse_loss(step, {"content": "\n".join(marked_up)})


async def check_short_text(step: Step, doubtful: Callable[[str], list[str]]) -> list[str]:
    """For a term or comment, whose `content` WordPress filters on any save. No route offers that filter."""
    before, after = await asyncio.to_thread(
        lambda: [doubtful(values.get("content", "")) for values in (step.before, step.result)]
    )
    if before and after:
        raise Forbidden(
            Message(
                "WordPress would strip markup when it saves this {type}: {markup}. Nothing was written.",
                type=names.of_type(step.kind.name),
                markup=_named(after),
            ),
            "Send a `content` without that markup, or tell the user to make this change in wp-admin.",
        )
    if before:
        return [
            Message(
                "Undo cannot restore the old text, as WordPress would strip its markup: {markup}.",
                markup=_named(before),
            )
        ]
    # Nothing that is stored can be lost here, and a plugin may well allow this markup.
    return (
        [Message("Unless a plugin allows it, WordPress strips this markup: {markup}.", markup=_named(after))]
        if after
        else []
    )


def _named(lost: list[str]) -> str:
    return joined((shortened(each, 60) for each in list(dict.fromkeys(lost))[:_MOST_NAMED]), ", ")


async def _refuse_loss(step: Step, texts: Json) -> None:
    if lost := await markup_filter.would_lose(step.kind.client, texts):
        raise Forbidden(
            Message(
                "WordPress would strip markup when this account saves: {markup}. Nothing was written.",
                markup=_named(lost),
            ),
            "Someone with the right unfiltered_html, usually an editor, has to make this change.",
        )


async def keeps_markup(step: Step) -> bool:
    """Only a post's links tell: `capabilities` claims it even under DISALLOW_UNFILTERED_HTML."""
    client = step.kind.client
    if step.current and "links" in step.current.facts:
        return _UNFILTERED in step.current.facts["links"]
    if not await rights.has(client, "unfiltered_html"):
        return False
    for route in ("wp/v2/pages", "wp/v2/posts"):
        with contextlib.suppress(RestRefused):
            if posts := dicts_in(
                await client.rest.get(route, EDIT | {"status": "any", "per_page": 1, "_fields": "id,_links"})
            ):
                return _UNFILTERED in links_of(posts[0])
    return True
