"""Rank Math's title and description. REST gives only what visitors get, and not the stored values behind that."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gateway.sdk import (
    Field,
    GatewayError,
    Given,
    Item,
    Json,
    Message,
    Post,
    PostFields,
    SiteClient,
    Text,
    _,
    as_text,
    dig,
    get_if_allowed,
    invalid,
    post_types,
    rights,
    within,
)

NAMESPACE = "rankmath/v1"
SEO = "seo."
_LABELS = {"title": _("Title in search engines"), "description": _("Description in search engines")}
_ABILITY = "wp-abilities/v1/abilities/rank-math/get-post-seo-meta"
_RIGHT = "rank_math_onpage_general"
_VARIABLE = re.compile(r"%[a-z_]+(?:\([^()]*\))?%")


class _Resolved(Text):
    def read(self, stored: Any) -> str:
        return html.unescape(as_text(stored))

    async def parse(self, value: Any, given: Given) -> str:
        return " ".join((await super().parse(value, given)).split())

    def same(self, sent: Any, stored: Any) -> bool:
        return not sent or bool(_VARIABLE.search(sent)) or super().same(sent, stored)

    def searched_as(self, value: Any) -> None:
        return None


class Seo(PostFields):
    fields = tuple(
        Field(SEO + name, _Resolved(), label, place=(), is_computed=True) for name, label in _LABELS.items()
    )

    async def read(self, posts: list[Post]) -> None:
        if not await self._applies():
            return
        refusal = await self._refusal()
        shown = await self._shown(posts[0].id) if len(posts) == 1 and not refusal else {}
        refusal = refusal or (_unreadable() if len(posts) == 1 and not shown else None)
        for post in posts:
            post.note_unsearched("Only the SEO titles and descriptions, which Rank Math does not list.")
            for field in self.fields:
                if shown:
                    post.add(field, shown[field.key])
                else:
                    post.declare(replace(field, refusal=refusal, is_computed=not refusal))

    async def fields_of_new(self, names: Sequence[str]) -> Sequence[Field]:
        if not await self._applies():
            return ()
        refusal = await self._refusal()
        return [replace(field, refusal=refusal) for field in self.fields]

    async def write(self, current: Item, values: Json) -> None:
        """Undo sends what visitors got. Where that was the default, it must go on following the post."""
        seo = within(values, SEO)
        if likely := [name for name, text in seo.items() if text and _may_be_default(text, current)]:
            await self._store(current, seo | dict.fromkeys(likely, ""))
            default = await self._shown(current.id)
            seo = {name: seo[name] for name in likely if default.get(SEO + name) != seo[name]}
        if seo:
            await self._store(current, seo)

    async def _applies(self) -> bool:
        """Beside Yoast, `seo` stays Yoast's. Only a type with public pages has `permalink_template`."""
        if "yoast/v1" in await self.client.namespaces():
            return False
        return "permalink_template" in await post_types.schema(self.client, self.post_type)

    async def _refusal(self) -> GatewayError | None:
        if not await rights.has(self.client, _RIGHT):
            return rights.lacking(_RIGHT, Message("set Rank Math's fields"))
        return None if await self.client.cached("rank math's ability", _has_ability) else _unreadable()

    async def _shown(self, post_id: int | str) -> Json:
        reply = await get_if_allowed(self.client.rest, f"{_ABILITY}/run", {"input[post_id]": post_id})
        if not isinstance(dig(reply, "title"), str):
            return {}
        return {
            field.key: field.type.read(reply.get(name))
            for field, name in zip(self.fields, _LABELS, strict=True)
        }

    async def _store(self, post: Item, seo: Json) -> None:
        """Its filter takes one level of backslashes away."""
        meta = {f"rank_math_{name}": text.replace("\\", "\\\\") for name, text in seo.items()}
        body = {"objectType": "post", "objectID": post.id, "meta": meta}
        await self.client.rest.write("POST", f"{NAMESPACE}/updateMeta", body)


async def _has_ability(client: SiteClient) -> bool:
    return bool(await get_if_allowed(client.rest, _ABILITY, {"_fields": "name"}))


def _may_be_default(text: str, post: Item) -> bool:
    """Defaults are made of the post's title or its first words."""
    own = html.unescape(" ".join(post.state.get(key, "") for key in ("title", "excerpt", "content")))
    return html.unescape(post.title) in text or all(word in own for word in text.split()[:3])


def _unreadable() -> GatewayError:
    problem = Message("this site does not tell Rank Math's present texts, so undo could not bring them back")
    return invalid(
        "seo", problem, "That takes WordPress 6.9 and a recent Rank Math. It can be set in wp-admin."
    )
