"""What WordPress strips when a user without `unfiltered_html` saves, as the site's own filter has it."""

import asyncio
import secrets
from collections.abc import Mapping

from gateway.common.jsonio import as_text, dig
from gateway.common.messages import Message
from gateway.markup import meaning, structure, usually_kept
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import RestRefused

# This block passes its label through wp_kses_post(), the filter of a save, and rendering it stores nothing.
_RENDERER = "wp/v2/block-renderer/core/home-link"


async def would_lose(client: SiteClient, texts: Mapping[str, object]) -> list[str]:
    """For a user whose saves are filtered. `texts` has the item's `title`, `content` and `excerpt`.

    Give all that it will hold: WordPress filters the whole post even when only the title changes.
    """
    title, content, excerpt = (as_text(texts.get(key)) for key in ("title", "content", "excerpt"))
    found = await asyncio.to_thread(usually_kept.beyond_basic_tags, title)
    found += await asyncio.to_thread(_custom_css, content)
    for text in (content, excerpt):
        if "<" not in text:
            continue
        kept = await _filtered(client, text)
        if kept is None:
            found += await asyncio.to_thread(usually_kept.doubtful_in_content, text)
        else:
            found += await asyncio.to_thread(meaning.lost, text, kept)
    return found


async def _filtered(client: SiteClient, text: str) -> str | None:
    """None where a role, a plugin or a firewall withholds the block renderer."""
    mark = secrets.token_hex(8)
    body = {"attributes": {"label": f"<i>{mark}</i>{text}<i>{mark}</i>"}}
    try:
        reply = await client.rest.ask(_RENDERER, body, {"context": "edit"})
    except (RestRefused, SiteError):
        return None
    pieces = as_text(dig(reply, "rendered")).split(f"<i>{mark}</i>")
    return pieces[1] if len(pieces) > 1 else None


def _custom_css(content: str) -> list[str]:
    """From 7.0, which brought it, a save removes it in a step that no route offers."""
    return [
        Message("the custom CSS of wp:{block}", block=each.name)
        for each in structure.block_delimiters(content)
        if dig(structure.block_attributes(content[each.start : each.end]), "style", "css")
    ]
