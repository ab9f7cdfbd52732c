"""Rank Math's title and description. Without the companion, REST gives only what visitors get of them."""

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
    Mark,
    Message,
    Post,
    PostFields,
    SiteClient,
    Text,
    _,
    as_text,
    closed,
    companion,
    dig,
    get_if_allowed,
    invalid,
    marks,
    paths,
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


class _FilledIn(Text):
    def read(self, stored: Any) -> str:
        return html.unescape(as_text(stored))

    async def parse(self, value: Any, given: Given) -> str:
        return " ".join((await super().parse(value, given)).split())

    def same(self, sent: Any, stored: Any) -> bool:
        return not sent or bool(_VARIABLE.search(sent)) or super().same(sent, stored)

    async def marks(self, client: SiteClient, value: Any) -> list[Mark]:
        return list(marks.of_text(re.sub(r"<[^<>]*+>", " ", value)))

    def searched_as(self, value: Any) -> None:
        return None


_STORED = [
    Field(SEO + name, paths.MetaText(), label, place=(), closed=("meta", f"rank_math_{name}"))
    for name, label in _LABELS.items()
]


class Seo(PostFields):
    is_in_meta = True
    fields = tuple(
        Field(SEO + name, _FilledIn(), label, place=(), is_computed=True) for name, label in _LABELS.items()
    )

    async def read(self, posts: list[Post]) -> None:
        if not await self._applies():
            return
        posts = [post for post in posts if not closed.take(post, *_STORED)]
        refusal = await self._refusal() if posts else None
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

    async def describe(self, item: Item) -> Json:
        """Beside the stored texts, what visitors get of them."""
        shown = await self._shown(item.id) if item.fields[_STORED[0].key].closed else {}
        return {"seo_shown": within(shown, SEO)} if shown else {}

    async def write(self, current: Item, values: Json) -> None:
        """A text that equals Rank Math's default is stored as empty, so that it goes on following the post.

        Undo needs that, since it sends the text that visitors got.
        """
        seo = within({key: each for key, each in values.items() if not current.fields[key].closed}, SEO)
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
        is_readable = await companion.is_active(self.client) or await self.client.cached(
            "rank math's ability", _has_ability
        )
        return None if is_readable else _unreadable()

    async def _shown(self, post_id: int | str) -> Json:
        reply = await get_if_allowed(self.client.rest, f"{_ABILITY}/run", {"input[post_id]": post_id})
        if not isinstance(dig(reply, "title"), str):
            return {}
        return {
            field.key: field.type.read(reply.get(name))
            for field, name in zip(self.fields, _LABELS, strict=True)
        }

    async def _store(self, post: Item, seo: Json) -> None:
        """Backslashes are doubled, because Rank Math's filter takes one level of them away."""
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
        "seo",
        problem,
        "That takes the companion plugin, or WordPress 6.9 and a recent Rank Math. It can be set in wp-admin.",
    )
