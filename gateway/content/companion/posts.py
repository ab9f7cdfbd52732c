"""The companion's part in an ordinary post: exact texts, closed fields, the editor's lock and the trash."""

import asyncio
import contextlib
import hashlib
from dataclasses import replace
from typing import Any

from gateway.common.jsonio import Json, as_dict, as_text, dig
from gateway.content.companion import paths, rows
from gateway.content.fields import Field
from gateway.content.item import Item
from gateway.content.kind import Step
from gateway.content.post_types import PostType
from gateway.content.posts.post_fields import Post
from gateway.content.resource import TEXTS
from gateway.markup import meaning
from gateway.wordpress import companion
from gateway.wordpress.client import SiteClient

_ROW = "_lit_row"  # In a post's reply.
# What the companion hands to core's route, beside the keys of taxonomies.
_CORE_KEYS = (
    *TEXTS,
    *("status", "slug", "date", "parent", "author"),
    *("featured_media", "template", "menu_order", "sticky", "meta"),
)


def row_of(post: Post | Item | None) -> Json:
    """Empty where the post was read without the companion."""
    return as_dict(dig(post.facts, "reply", _ROW)) if post else {}


def take(post: Post, *fields: Field) -> bool:
    """Adds those whose key of meta, the second step of `closed`, this account may read. False if none."""
    row, count = row_of(post), len(post.state)
    for field in fields:
        path = field.closed or ()
        if (about := dig(row, "about", path[1])) is not None:
            value = dig(row, *path)
            own = field if about.get("writable") else replace(field, is_read_only=True)
            post.add(own, None if value is None else field.type.read(value))
    return len(post.state) > count


async def with_stored(client: SiteClient, post_type: PostType, replies: list[Json]) -> list[Json]:
    """Core's route respells the JSON of blocks, so the stored texts take the place of those in its replies."""
    lacking, found = [each["id"] for each in replies if _ROW not in each], {}
    if lacking and await companion.is_active(client):
        with contextlib.suppress(companion.Missing):
            found = await rows.by_id(client, post_type.slug, lacking)
    return [_with_row(each, found[each["id"]]) if each["id"] in found else each for each in replies]


def take_the_rest(post: Post) -> None:
    """The keys of meta that the site has added to the allow list."""
    row = row_of(post)
    for gap in rows.gaps(row):
        post.note_unsearched(gap)
    for key, about in as_dict(row.get("about")).items():
        if dig(about, "added") and key not in as_dict(post.reply.get("meta")):
            for path, value in paths.leaves(row["meta"][key], (key,)):
                field = paths.field_at(
                    path, ("meta", *path), paths.likely_type((key.lstrip("_"), *path[1:]), value)
                )
                if field.key not in post.fields:
                    take(post, field)


async def check(step: Step) -> None:
    if not (current := step.current) or not (row := row_of(current)):
        return
    if row.get("open_by") is not None:
        raise companion.open_in_editor(current.label, as_text(row["open_by"]))
    edits = paths.edits_for(current.fields, row, step.values)
    # What relies on earlier steps is checked again when its turn comes.
    if edits and not step.follows:
        request = {"edits": edits, "restore": current.state["status"] == "trash" and "status" in step.values}
        try:
            await companion.rehearse(step.kind.client, f"posts/{current.id}", request, current.label)
        except companion.Filtered as refusal:
            if not refusal.texts:  # Those of the post itself are judged with the step's other values.
                raise


async def save(
    client: SiteClient, post_type: PostType, current: Item, values: Json, body: Json, query: Json
) -> tuple[Any, list[str]]:
    """Sends `body`, which is for core's route, and the closed values. Returns that route's reply, and warnings."""
    route, row = f"{post_type.route}/{current.id}", row_of(current)
    own = {*_CORE_KEYS, *(each.key for each in post_type.taxonomies)} if row else set()
    core = {key: value for key, value in body.items() if key in own}
    # Plugins validate their keys only at the route's own address. They go first, since they may be refused.
    added = {key: value for key, value in body.items() if key not in own}
    reply = await client.rest.write("POST", route, added, query) if added else {}
    edits = paths.edits_for(current.fields, row, values)
    if not core and not edits:
        return reply, []
    compared = [] if added else [key for key in TEXTS if key in core and isinstance(row.get(key), str)]
    held = {"status": current.state["status"]} | {key: row[key] for key in compared}
    request = {
        "if": {key: hashlib.sha256(text.encode()).hexdigest() for key, text in held.items()},
        "restore": current.state["status"] == "trash" and "status" in core,
        "edits": edits,
    }
    saved = await _write(client, current, request, core)
    if not isinstance(saved.get("post"), dict):
        return {}, []
    answered = current.facts["reply"] | as_dict(reply) | as_dict(saved.get("core"))
    return _with_row(answered, rows.as_row(saved["post"])), rows.stale_caches(saved)


async def write_meta(client: SiteClient, current: Item, meta: Json, is_saved_since: bool = False) -> None:
    """For a plugin's closed keys. With `is_saved_since`, its own route has just respelled them."""
    row = (
        (await rows.by_id(client, current.type, [current.id])).get(current.id)
        if is_saved_since
        else row_of(current)
    )
    held = {key: dig(row, "meta", key) for key in meta}
    edits = [
        paths.edit(("meta", key), held[key], text) for key, text in meta.items() if text != (held[key] or "")
    ]
    if edits:
        await _write(client, current, {"edits": edits}, {})


async def _write(client: SiteClient, current: Item, request: Json, core: Json) -> Json:
    """The companion refuses what the markup filter would alter. Where nothing is lost, the filter's spelling is sent."""
    route = f"posts/{current.id}"
    try:
        return await companion.write(client, route, request | {"core": core}, current.label)
    except companion.Filtered as refusal:
        sent, kept = current.state | core, refusal.texts
        losses = [await asyncio.to_thread(meaning.lost, sent[key], kept[key]) for key in TEXTS if key in kept]
        if not losses or any(losses):
            raise
    return await companion.write(client, route, request | {"core": core | kept}, current.label)


def _with_row(reply: Json, row: Json) -> Json:
    texts = {key: {"raw": row[key]} for key in TEXTS if key in reply and isinstance(row.get(key), str)}
    return reply | texts | {_ROW: row}
