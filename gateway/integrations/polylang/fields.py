"""An item's language under Polylang, whose free version shows it only in addresses and on the public page."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import replace

from yarl import URL

from gateway.sdk import (
    Choice,
    Collection,
    Field,
    GatewayError,
    Item,
    Json,
    Message,
    Post,
    PostFields,
    Purpose,
    SiteClient,
    Step,
    Type,
    _,
    as_dict,
    as_list,
    as_text,
    dicts_in,
    dig,
    get_if_allowed,
    marked,
    public_page,
    reworded,
    within_seconds,
)

_HTML_LANGUAGE = re.compile(rb"""<html\s[^<>]{0,500}?\blang=["']([\w-]{2,20})["']""")
_PAGE_SECONDS = 3
_PAGES = {"page_on_front": Message("front page"), "page_for_posts": Message("page for posts")}
# What Polylang can be set to copy to an item's translations. It leaves out meta that begins with `_`.
_SYNCED = re.compile(r"(?:terms|acf|field)\..*|meta\.[^_].*|featured_media|parent|template|date|menu_order")


_LANGUAGE = Field("language", Type(), _("Language"), place="lang")
_ALWAYS_TRANSLATED = ("post", "page", "wp_block")


class Languages(PostFields):
    fields = (_LANGUAGE,)
    is_in_meta = True

    async def read(self, posts: list[Post]) -> None:
        """It reads nothing, because a post's reply does not have its language."""

    async def fields_of_new(self, names: Sequence[str]) -> list[Field]:
        labels = {
            each["slug"]: as_text(each.get("name"))[:60] or each["slug"] for each in await self._languages()
        }
        return [replace(_LANGUAGE, type=Choice(labels), is_write_only=True)] if labels else []

    async def copied(self, source: Item, values: Json, given: Json) -> Json:
        """A copy into another language loses its terms, since Polylang would make a public copy of each."""
        default = (await self.term_query(None)).get("lang")
        language = await self._language_of(source) or default
        if given.get("language", language) != language:
            return {
                key: value
                for key, value in values.items()
                if not key.startswith("terms.") and key != "parent"
            }
        return values | ({"language": language} if language != default else {})

    async def check(self, step: Step) -> list[str]:
        if "language" not in step.values or self.post_type.slug in _ALWAYS_TRANSLATED:
            return []
        settings = await get_if_allowed(self.client.rest, "pll/v1/settings", {})
        if self.post_type.slug in as_list(dig(settings, "post_types")):
            return []
        return [Message("Polylang may not be set to translate this kind of item. It then gets no language.")]

    async def purpose_of(self, page: Item) -> Purpose | None:
        for language in await _load_languages(self.client):
            for key, name in _PAGES.items():
                if language.get(key) == page.id:
                    hint = "First choose another one, or link another translation, in wp-admin."
                    return Purpose(
                        Message(
                            "site's {page} in the language {language}",
                            page=name,
                            language=reworded(
                                language["slug"],
                                marked(as_text(language.get("name"))[:60] or language["slug"]),
                            ),
                        ),
                        hint,
                    )
        return None

    async def reaches_visitors(self, step: Step) -> bool:
        """Polylang may copy a draft's values to a published translation, of which REST tells nothing."""
        if await self._copies_a_term(step):
            return True
        if step.current is None:
            return False
        settings = await get_if_allowed(self.client.rest, "pll/v1/settings", {})
        if settings is None:  # Only administrators may read what is synchronized.
            return any(map(_SYNCED.fullmatch, step.values))
        return bool(dig(settings, "sync"))

    async def _copies_a_term(self, step: Step) -> bool:
        """Whether it adds a term of another language, of which Polylang would make a public copy."""
        for taxonomy in self.post_type.taxonomies:
            key = f"terms.{taxonomy.key}"
            added = [each for each in step.values.get(key, ()) if each not in step.before.get(key, ())]
            if added and (language := await self._term_query_of(step)):
                query = language | {"include": ",".join(map(str, added)), "_fields": "id"}
                own = await Collection(self.client.rest, taxonomy.route, query).all()
                if len(own.replies) < len(added):
                    return True
        return False

    async def describe(self, item: Item) -> Json:
        return {"language": language} if (language := await self._language_of(item)) else {}

    async def term_query(self, current: Item | None) -> Json:
        """Terms are looked up and made in the post's language, or Polylang would copy them into it."""
        language = await self._language_of(current) if current else None
        default = (each["slug"] for each in await self._languages() if each.get("is_default"))
        return {"lang": language} if (language := language or next(default, None)) else {}

    async def term_query_of_new(self, given: Json) -> Json:
        return {"lang": given["language"]} if given.get("language") else await self.term_query(None)

    async def _term_query_of(self, step: Step) -> Json:
        return await (self.term_query(step.current) if step.current else self.term_query_of_new(step.values))

    async def _language_of(self, item: Item) -> str | None:
        if not (languages := await self._languages()):
            return None
        if "reply" not in item.facts:  # An earlier step of the same change creates it.
            return item.state.get("language")
        # A draft's link has only its id, but its future address has the language.
        links = (item.link, as_text(item.facts["reply"].get("permalink_template")))
        # The default language's address may be the site's own, which says nothing.
        with_own_root = [
            each for each in languages if _root(each) not in ("/", f"{self.client.site.url.rstrip('/')}/")
        ]
        found = [each for each in with_own_root if any(_is_under(link, each) for link in links)]
        if not found and item.state["status"] == "publish":
            tag = await self._on_public_page(item)
            found = [each for each in languages if each.get("w3c") == tag]
        return found[0]["slug"] if len(found) == 1 else None

    async def _on_public_page(self, item: Item) -> str:
        with contextlib.suppress(GatewayError):
            async with within_seconds(_PAGE_SECONDS):
                page = await public_page.fetch(self.client, item.link)
            if page.reply.status == 200 and (match := _HTML_LANGUAGE.search(page.reply.body[:5000])):
                return match[1].decode()
        return ""

    async def _languages(self) -> list[Json]:
        return await self.client.cached("languages", _load_languages)


async def menus_in_use(client: SiteClient, theme: str) -> set[int] | None:
    """Polylang assigns menus by location and language."""
    locations = as_dict(dig(await get_if_allowed(client.rest, "pll/v1/settings", {}), "nav_menus", theme))
    menus = {menu for each in locations.values() for menu in as_dict(each).values() if type(menu) is int}
    return menus if locations else None


async def _load_languages(client: SiteClient) -> list[Json]:
    listed = await get_if_allowed(client.rest, "pll/v1/languages", {})
    return [each for each in dicts_in(listed) if re.fullmatch(r"[\w-]{1,30}", as_text(each.get("slug")))]


def _root(language: Json) -> str:
    """It is taken from `search_url`, because `home_url` may be the address of the front page."""
    return f"{as_text(language.get('search_url')).rstrip('/')}/"


def _is_under(link: str, language: Json) -> bool:
    with contextlib.suppress(ValueError):
        return link.startswith(_root(language)) or URL(link).query.get("lang") == language["slug"]
    return False
