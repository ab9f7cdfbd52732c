"""Pages, posts and every other post type, through core's routes."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from typing import Any

from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json, as_dict, as_list, as_text, dig
from gateway.content import post_types, rights, safe_markup, site_time
from gateway.content.item import Item, within
from gateway.content.kind import SET_STATUS, Query, Rules, Step, Written
from gateway.content.kinds import attachments
from gateway.content.kinds.terms import TERMS, Terms
from gateway.content.post_types import PostType
from gateway.content.posts import checks, dates, listing, visibility
from gateway.content.posts.groups import GROUPS
from gateway.content.posts.post_fields import FieldGroup, Post, Purpose
from gateway.content.resource import DELETE, EDIT, Resource, links_of, raw
from gateway.integrations.acf import fields as acf
from gateway.markup.forms import Form
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import LoginRefused, SiteError

# WordPress's own types that hold no content, or that another kind serves.
_NOT_POSTS = (
    *("attachment", "nav_menu_item", "wp_template", "wp_template_part", "wp_navigation"),
    *("wp_global_styles", "wp_font_family", "wp_font_face"),
)
_OUR_NAMES = re.compile(r"nav_menu|wp_widget|wp_settings|wp_comment")
_TEXTS = ("title", "content", "excerpt")
_COPIED = ("slug", "status", "parent", "featured_media", "template", "author", "menu_order", "sticky")
_ALWAYS_SHOWN = ("status", *_TEXTS, "slug", "parent", "featured_media")


class Posts(Resource):
    text_fields = dict.fromkeys(_TEXTS, Form.HTML)
    statuses = ("draft", "pending", "publish", "future", "private", "trash")
    everything = {"status": "any"}
    reading = EDIT | acf.AS_STORED

    def __init__(self, client: SiteClient, post_type: PostType) -> None:
        super().__init__(client)
        self.post_type = post_type
        self.route = post_type.route
        self.name = f"post:{post_type.slug}" if _OUR_NAMES.fullmatch(post_type.slug) else post_type.slug
        self.is_searched_by_default = post_type.slug != post_types.EVENT
        if post_type.slug == post_types.EVENT:
            self.edit_rule = "lit/events-update"
        self._groups = [group(client, post_type) for group in GROUPS]
        self._terms = {TERMS + each.key: Terms(client, each) for each in post_type.taxonomies}

    @classmethod
    async def offered(cls, client: SiteClient) -> "Sequence[Posts]":
        types = (await post_types.registry(client)).types
        return [cls(client, each) for slug, each in types.items() if slug not in _NOT_POSTS]

    async def groups(self) -> list[FieldGroup]:
        """Anything that reads or plans calls this first, so the methods that cannot wait find it done."""
        self._groups = [group for group in self._groups if await group.applies()]
        return self._groups

    async def parse(self, replies: list[Json]) -> list[Item]:
        posts = [Post(reply, self._core_state(reply), _facts(reply)) for reply in replies]
        for group in await self.groups():
            await group.read(posts)
        return [
            Item(self.name, reply["id"], state.get("title", ""), self.link_of(reply), state, facts)
            for reply, state, facts in posts
        ]

    def link_of(self, reply: Json) -> str:
        return as_text(reply.get("link"))

    async def scope(self) -> Json:
        return self.everything | ({} if await self.sees_all() else {"author": self.client.user_id})

    def rights_to_edit(self) -> list[str]:
        others = self.post_type.edit_others
        return (
            [others, others.replace("_others_", "_published_")]
            if "_others_" in others
            else super().rights_to_edit()
        )

    async def sees_all(self) -> bool:
        return await rights.has(self.client, self.post_type.edit_others)

    async def search(self, query: Query, offset: int, limit: int) -> tuple[list[Json], int]:
        if await self.sees_all() or (
            self.post_type.lists_by_author and await rights.has(self.client, self.post_type.edit_published)
        ):
            return await listing.by_last_change(self, query, offset, limit)
        return await listing.sifted(self, query, offset, limit)

    async def describe(self, item: Item) -> Json:
        described: Json = (
            dict.fromkeys(_ALWAYS_SHOWN) | await super().describe(item) | {"fields": {}, "terms": {}}
        )
        for key, terms in self._terms.items():
            paths = await terms.paths(item.state[key])
            described["terms"][terms.taxonomy.key] = [path[-1] for path in paths.values()]
            if any(len(path) > 1 for path in paths.values()):
                whole = [" › ".join(path) for path in paths.values()]
                described.setdefault("term_paths", {})[terms.taxonomy.key] = whole
        for group in await self.groups():
            await group.describe(item, described)
        return described

    async def notices(self, item: Item) -> list[str]:
        return await checks.others_autosaves(self, item)

    def texts(self, item: Item) -> dict[str, Form]:
        texts = super().texts(item)
        for group in self._groups:
            texts = {key: form for key, form in texts.items() if not key.startswith(group.prefixes)}
            texts |= group.texts(item)
        return texts

    def replaced(self, current: Item, pairs: Sequence[tuple[str, str]]) -> Json:
        own = (group.replaced(current, pairs) for group in self._groups)
        return next(filter(None, own), None) or super().replaced(current, pairs)

    def form(self, key: str) -> Form:
        return next((group.form(key) for group in self._owners(key)), super().form(key))

    async def shown(self, key: str, value: Any) -> Any:
        for group in self._owners(key):
            value = await group.shown(key, value)
        if terms := self._terms.get(key):
            paths = await terms.paths([each for each in as_list(value) if type(each) is int])
            new = [f"{each['name']} (new)" for each in as_list(value) if isinstance(each, dict)]
            return ", ".join([*(" › ".join(path) for path in paths.values()), *new])
        if key == "featured_media" and value:
            return await attachments.picture(self.client, value)
        if key in ("author", "parent") and type(value) is int and value:
            route = f"wp/v2/users/{value}" if key == "author" else self.route_of(value)
            with contextlib.suppress(GatewayError, LoginRefused):  # Many sites close their user routes.
                found = await self.client.rest.get(route, {"_fields": "name,title"})
                return f"{as_text(dig(found, 'name') or dig(found, 'title', 'rendered'))} ({value})"
        return value

    def same(self, key: str, sent: Any, stored: Any) -> bool:
        if key == "date" and sent is None:  # It asks for the present time.
            return True
        if key in self._terms:
            return sorted(as_list(sent)) == sorted(as_list(stored))
        return super().same(key, sent, stored) or any(each.same(key, sent, stored) for each in self._groups)

    async def plan(self, current: Item | None, arguments: Json) -> list[Step]:
        arguments = arguments | {"fields": dict(arguments.get("fields", {}))}
        steps: list[Step] = []
        values = await self._plan_terms(current, arguments.pop("terms", {}), steps)
        for group in reversed(await self.groups()):
            values |= await group.plan(current, arguments)
        for key in arguments.keys() - (current.state if current else {*_TEXTS, *_COPIED, "date"}):
            raise invalid(key, f"a {self.name} has no such field")
        if "date" in arguments:
            arguments["date"] = await site_time.as_stored(self.client, arguments["date"])
        return [*steps, Step(self, current, arguments | values | ({} if current else {"status": "draft"}))]

    async def plan_status(self, current: Item, status: str, date: str | None) -> Step:
        step = await super().plan_status(current, status, None)
        step.values |= await dates.for_status(self.client, current, status, date)
        return step

    async def check(self, step: Step) -> list[str]:
        warnings = await super().check(step) + await safe_markup.check_content(step)
        await dates.check(step)
        # A draft there answers 404, and the trash resets WordPress's own settings for good.
        goes_offline = "status" in step.values and step.before.get("status") == "publish"
        if goes_offline and step.current and (purpose := await self._purpose_of(step.current)):
            problem = f"{step.current.label} is the {purpose.name}, and must stay published"
            raise invalid("status", problem, purpose.hint)
        warnings += await checks.check(self, step)
        for group in await self.groups():
            warnings += await group.check(step)
        return warnings

    async def is_public(self, step: Step) -> bool:
        if await visibility.is_public(self, step):
            return True
        for group in await self.groups():
            if await group.reaches_visitors(step):
                return True
        # The list of posts and a shop show their page's title even while that is a draft.
        return bool(step.current and await self._purpose_of(step.current))

    def published(self, step: Step) -> Json:
        if step.values.get("status") not in ("publish", "future"):
            return {}
        return {key: value for key, value in step.before.items() if value and key not in step.values}

    def rules(self, step: Step) -> Rules:
        all_rules = [super().rules(step), *(group.rules(step) for group in self._groups)]
        # A scheduled post's date decides when it is published.
        if "date" in step.values and step.before.get("status") == "future":
            all_rules.append(Rules((SET_STATUS,)))
        return Rules(
            tuple(name for rules in all_rules for name in rules.needs),
            tuple(name for rules in all_rules for name in rules.barred_by),
        )

    def changed_by(self, step: Step) -> Json:
        changed, current = super().changed_by(step), step.current
        if not changed or current is None:
            return changed
        kept = [
            key for key in step.values if any(each.keeps_unchanged(key, current) for each in self._groups)
        ]
        return changed | {key: step.values[key] for key in kept}

    def side_effects(self, values: Json) -> frozenset[str]:
        # WordPress derives slug and date on publishing, and in the trash renames and unsticks a post.
        own = {"slug", "date", "sticky"} if "status" in values else {"slug"} if "parent" in values else set()
        return frozenset(own).union(*(group.side_effects(values) for group in self._groups))

    def body(self, current: Item | None, values: Json) -> Json:
        body = {key: value for key, value in values.items() if "." not in key} | within(values, TERMS)
        for group in self._groups:
            group.add_to_body(current, values, body)
        return body

    async def write(self, current: Item, values: Json) -> Written:
        rest, route, groups = self.client.rest, self.route_of(current.id), await self.groups()
        is_trashed = values.get("status") == "trash"
        if is_trashed:
            values = {key: value for key, value in values.items() if key not in ("status", "slug", "sticky")}
        for group in groups:
            await group.prepare(values)
            await group.write(current, values)
        body, query = self.body(current, values), acf.AS_STORED | await self.reply_query()
        reply = await rest.write("POST", route, body, query) if body else {}
        written = Written(
            warnings=[each for group in groups for each in await group.after_write(current, values)]
        )
        if is_trashed:
            reply = await rest.write("POST", route, None, query | DELETE)  # Never with force.
        if reply and not self._written_apart(current.state) and not await self.lacks_texts([as_dict(reply)]):
            written.answered = await self.parse_one(reply, may_have_run=True)
        return written

    async def create(self, values: Json, data: bytes) -> Item:
        for group in await self.groups():
            await group.prepare(values)
            if (post_id := await group.create(values)) is not None:
                with _already_created():
                    created = await self.read(post_id)
                    await self.write(created, created.differing(values))
                    return await self.read(post_id)
        reply = await self.client.rest.write("POST", self.route, self.body(None, values), {"_fields": "id"})
        with _already_created():
            if type(post_id := dig(reply, "id")) is not int:
                raise SiteError("bad_reply", detail=f"not a {self.name}")
            created = await self.read(post_id)
            if not (apart := created.differing(self._written_apart(values))):
                return created
            await self.write(created, apart)
            return await self.read(post_id)

    async def _purpose_of(self, item: Item) -> Purpose | None:
        if self.name != "page":
            return None
        for group in await self.groups():
            if purpose := await group.purpose_of(item):
                return purpose
        return await checks.purpose_of(self, item)

    def _written_apart(self, values: Json) -> Json:
        return {
            key: value
            for key, value in values.items()
            if any(each.writes_itself(key) for each in self._groups)
        }

    def _core_state(self, reply: Json) -> Json:
        state = {key: reply[key] for key in _COPIED if key in reply}
        state |= {key: raw(reply, key) for key in _TEXTS if key in reply}
        state |= {"status": as_text(reply.get("status"))} | dates.of(reply)
        return state | {
            key: sorted(each for each in as_list(reply.get(terms.taxonomy.key)) if type(each) is int)
            for key, terms in self._terms.items()
        }

    async def _plan_terms(self, current: Item | None, wanted: Json, steps: list[Step]) -> Json:
        keys = {
            name: key for key, each in self._terms.items() for name in (each.taxonomy.slug, each.taxonomy.key)
        }
        if unknown := wanted.keys() - keys.keys():
            offered = ", ".join(each.taxonomy.key for each in self._terms.values()) or "none"
            raise invalid("terms", f"{self.name} has no {min(unknown)[:60]}; it has: {offered}")
        scope: Json = {}
        for group in await self.groups() if wanted else ():
            scope |= await group.term_query(current)
        return {
            key: await self._terms[key]
            .within(scope)
            .resolve(names, current.state[key] if current else (), steps)
            for key, names in {keys[name]: names for name, names in wanted.items()}.items()
        }

    def _owners(self, key: str) -> list[FieldGroup]:
        return [group for group in reversed(self._groups) if key.startswith(group.prefixes)]


def _facts(reply: Json) -> Json:
    kept = {key: {"raw": raw(reply, key)} for key in _TEXTS if key in reply}  # Without the rendered copies.
    return {"modified": as_text(reply.get("modified")), "links": links_of(reply), "reply": reply | kept}


@contextlib.contextmanager
def _already_created() -> Iterator[None]:
    try:
        yield
    except GatewayError as error:
        error.code = "lit_outcome_unknown"  # So that the applier looks for the new post.
        raise
