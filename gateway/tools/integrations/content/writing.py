"""The steps of every write: lock, compare, check, remember, send, read back."""

import html
import json
import re
import secrets
from collections.abc import Awaitable, Callable
from typing import Any

from gateway.common import clock
from gateway.common.errors import Conflict, Forbidden, GatewayError
from gateway.common.jsonio import Json
from gateway.content import blocks, markup
from gateway.store import changes
from gateway.store.store import Store
from gateway.tools.integrations.content.posts import Post, PostEditor
from gateway.wordpress.failures import LoginRefused, SiteError

Plan = Callable[[Post], Awaitable[Json]]
_READ_BACK_SECONDS = 10


async def change(
    store: Store, editor: PostEditor, post_id: int, rev: str, plan: Plan, side_effects: Plan | None = None
) -> Json:
    """`plan` gives the wanted values. `side_effects` gives more, and runs only once the checks have passed."""
    caller = editor.caller
    site = caller.site
    async with store.leases.hold(f"post {site.url} {post_id}", site.config.timeout / 2):
        current = await editor.read(post_id)
        if current.rev != rev:
            raise Conflict(
                f"{editor.kind.slug} {post_id} has changed since it was read. Nothing was written.",
                "Read it again, and make the change on what it holds now.",
            )
        wanted = await plan(current)
        await check_safe(editor, current.state, current.state | wanted, current.keeps_markup)
        wanted |= await side_effects(current) if side_effects else {}
        differing = current.changes_for(wanted)
        if not differing:
            return _outcome(current, None, ["Nothing changed: the site already has these values."])
        login = caller.grant.record.login
        record = changes.Change(
            secrets.token_hex(10),
            site.id,
            site.url,
            login,
            editor.kind.slug,
            post_id,
            current.state,
            clock.now(),
        )
        await store.write(changes.add, record)
        try:
            await editor.write(current, differing)
        except GatewayError as error:
            if error.code == "lit_outcome_unknown":
                error.hint += f" The earlier state is kept as change {record.id}."
            raise
        return await _read_back(store, editor, current, differing, record.id)


async def check_safe(editor: PostEditor, before: Json, state: Json, keeps_markup: bool) -> None:
    blocks.check_edit(before.get("content", ""), state.get("content", ""))
    if not keeps_markup and (lost := await markup.would_lose(editor.caller.client, state)):
        raise Forbidden(
            f"WordPress would strip markup when this account saves: {', '.join(lost)}. Nothing was written.",
            "Someone whose role may save unfiltered HTML, usually an editor, has to make this change.",
        )


async def check_safe_to_create(editor: PostEditor, values: Json) -> None:
    await check_safe(editor, {}, values, await editor.keeps_markup())


def differences(expected: Json, stored: Json) -> list[str]:
    return [
        f"The site did not store {key} as intended. Read it to see what it holds."
        for key, value in expected.items()
        if _comparable(value) != _comparable(stored.get(key))
    ]


async def _read_back(store: Store, editor: PostEditor, before: Post, sent: Json, change_id: str) -> Json:
    # From here on the write has happened, so no failure may read as if it had not.
    editor.caller.client = editor.caller.client.renewed(_READ_BACK_SECONDS)
    try:
        after = await editor.read(before.id)
        await store.write(changes.confirm, change_id, after.rev)
    except (GatewayError, LoginRefused) as error:
        cause = error.message if isinstance(error, SiteError) else "The check failed."
        warning = f"Saved, but it could not be read back. {cause} Read it before the next change."
        return {
            "id": before.id,
            "status": (before.state | sent)["status"],
            "rev": None,
            "change": change_id,
            "warnings": [warning],
        }
    # WordPress derives a slug on publishing and alters it in the trash.
    kept = {key: value for key, value in before.state.items() if key != "slug"}
    warnings = differences(kept | sent, after.state)
    if len(before.state.get("content", "")) > max(2000, 2 * len(after.state.get("content", ""))):
        warnings.append(
            "The content is now less than half as long. If that was not intended, undo this change."
        )
    return _outcome(after, change_id, warnings)


def _outcome(post: Post, change_id: str | None, warnings: list[str]) -> Json:
    return {
        "id": post.id,
        "status": post.state["status"],
        "rev": post.rev,
        "change": change_id,
        "warnings": warnings,
    }


def _comparable(value: Any) -> Any:
    """Ignores what WordPress changes harmlessly: escapes in block JSON, entities, spacing in tags, PHP's types."""
    if not isinstance(value, str):
        return str(value) if type(value) in (int, float) else value or ""
    unescaped = re.sub(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/])+', lambda match: json.loads(f'"{match[0]}"'), value)
    return re.sub(r"[\s;]", "", html.unescape(unescaped)).replace("{}", "[]").replace("'", '"')
