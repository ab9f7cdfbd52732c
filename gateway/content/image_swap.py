"""Swaps one picture for another of the library, in an item's content, in a builder's data and as its featured image."""

import asyncio
import dataclasses
from typing import Any

from gateway.common.errors import invalid
from gateway.common.jsonio import Json, as_dict, as_text, dig
from gateway.common.messages import Message, with_hint
from gateway.content import addresses
from gateway.content.item import Item
from gateway.markup import images, urls
from gateway.markup.copies import is_id
from gateway.markup.images import File, Image
from gateway.wordpress.client import SiteClient
from gateway.wordpress.rest import RestRefused

_OF_A_PICTURE = {"id", "url", "alt", "size", "source"}


async def plan(
    client: SiteClient, item: Item, edited: Json, old: int | str, new: int, alt: str | None = None
) -> tuple[Json, list[str]]:
    """The new values, and warnings. `edited` has what the same call has changed already."""
    state, layout = item.state | edited, item.fields.layout
    wanted = await _from_library(client, new)
    if wanted is None:
        raise invalid("image.new", "is no picture in the library", "Upload it with lit-media-upload first.")
    shown = await _present(client, old)
    placed = wanted if alt is None else dataclasses.replace(wanted, alt=alt)
    before = as_text(state.get("content"))
    content = await asyncio.to_thread(images.swapped, before, shown, placed)
    values: Json = {"content": content} if content != before else {}
    warnings: list[str] = []
    if layout:
        data = await asyncio.to_thread(images.swapped_in_builder, state[layout.key], shown, placed)
        values = values | {layout.key: data} if data != state[layout.key] else {}
        if values and placed.alt != wanted.alt:
            raise invalid(
                "image.alt",
                "the page builder shows the library's alt text",
                f"Leave it out, and set it on attachment {new}.",
            )
    if values and not placed.alt:
        remedy = f"Set it on attachment {new}" if layout else "Give `image.alt`"
        missing = Message("The new picture has no alt text.")
        warnings.append(with_hint(missing, f"{remedy} unless it is decoration."))
    if "content" in values and images.has_caption(content, placed):
        warnings.append(Message("The caption stays as it was. Check that it fits the new picture."))
    if shown.id and state.get("featured_media") == shown.id:
        values["featured_media"] = new
        if placed.alt != wanted.alt:
            ignored = Message("A featured image shows the library's alt text.")
            warnings.append(with_hint(ignored, f"Set it on attachment {new}."))
    if not values:
        raise invalid(
            "image.old",
            "is not in this item, or nothing about it would change",
            "Take its id or URL from lit-content-get.",
        )
    return values, warnings


async def with_whole_pictures(client: SiteClient, settings: Any, argument: str, depth: int = 0) -> Any:
    """A builder keeps a picture's id beside its address, and goes by either. So one brings the other."""
    if not isinstance(settings, dict | list):
        return settings
    if isinstance(settings, list):
        return [await with_whole_pictures(client, each, argument, depth + 1) for each in settings]
    url, file_id = as_text(settings.get("url")), settings.get("id")
    if (
        not depth
        or not settings.keys() <= _OF_A_PICTURE
        or not (urls.is_picture(url) or (is_id(file_id) and not url))
    ):
        return {
            key: await with_whole_pictures(client, each, argument, depth + 1)
            for key, each in settings.items()
        }
    if not is_id(file_id):
        return settings | {"id": await id_at(client, url) or ""}
    picture = await _from_library(client, int(str(file_id)[:18]))
    if picture is None or (url and not picture.is_at(url)):
        problem = "is another picture than its `url`" if picture else "is no picture in the library"
        raise invalid(argument, f"the id {str(file_id)[:18]} {problem}", "Give only the id of an attachment.")
    return settings | {"id": picture.id, "url": url or picture.file.url, "alt": picture.alt}


async def id_at(client: SiteClient, url: str) -> int | None:
    """Of a picture at the site's own address. Another site's may have the same path."""
    is_own = url.startswith((f"{client.site.url}/", "/")) and not url.startswith("//")
    return await addresses.file_at(client, url) if is_own and urls.is_picture(url) else None


async def _present(client: SiteClient, old: int | str) -> Image:
    """It may be gone from the library, or never have been there."""
    if isinstance(old, str) and not (old.isdecimal() and len(old) < 18):
        file_id = await addresses.file_at(client, old)
        return (file_id and await _from_library(client, file_id)) or Image(0, File(old), {})
    return await _from_library(client, int(old)) or Image(int(old), File(""), {})


async def _from_library(client: SiteClient, file_id: int) -> Image | None:
    try:
        reply = as_dict(await client.rest.get(f"wp/v2/media/{file_id}"))
    except RestRefused as refusal:
        if refusal.status == 404:
            return None
        raise
    if not as_text(reply.get("mime_type")).startswith("image/"):
        return None
    details = as_dict(reply.get("media_details"))
    sizes = {
        name: _file(dig(size, "source_url"), as_dict(size))
        for name, size in as_dict(details.get("sizes")).items()
    }
    return Image(
        file_id,
        _file(reply.get("source_url"), details),
        sizes,
        as_text(reply.get("alt_text")),
        as_text(reply.get("link")),
    )


def _file(url: object, details: Json) -> File:
    width, height = details.get("width"), details.get("height")
    return (
        File(as_text(url), width, height)
        if type(width) is int and type(height) is int
        else File(as_text(url))
    )
