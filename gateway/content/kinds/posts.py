"""Pages, posts and every other post type, through core's routes."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from gateway.common import integrations
from gateway.common.errors import GatewayError, invalid
from gateway.common.jsonio import Json, as_dict, as_text, dig
from gateway.common.messages import Message
from gateway.common.translation import _
from gateway.content import post_types, rights, safe_markup
from gateway.content.companion import posts as closed
from gateway.content.fields import Field, Fields
from gateway.content.item import Item
from gateway.content.kind import SET_STATUS, Query, Shown, Step, Written
from gateway.content.kinds.terms import Terms
from gateway.content.post_types import PostType
from gateway.content.posts import (
    checks,
    copying,
    custom_fields,
    dates,
    listing,
    revisions,
    term_lists,
    unknown_builder,
    visibility,
)
from gateway.content.posts.post_fields import Post, PostFields, Purpose
from gateway.content.posts.unrendered import Unrendered
from gateway.content.resource import EDIT, TEXTS, links_of, raw
from gateway.content.standard_fields import CONTENT, SLUG, TITLE, status_field
from gateway.content.value_types import Date, Flag, Given, Integer, Markup, Picture, Reference, Type
from gateway.markup.marks import NEXT_PAGE
from gateway.wordpress.client import SiteClient
from gateway.wordpress.failures import SiteError
from gateway.wordpress.rest import DELETE

# WordPress's own types that hold no content, or that another kind serves.
_NOT_POSTS = (
    *("attachment", "nav_menu_item", "wp_template", "wp_template_part", "wp_navigation"),
    *("wp_global_styles", "wp_font_family", "wp_font_face"),
)
_ALWAYS_SHOWN = ("status", *TEXTS, "slug", "parent", "featured_media")
# WordPress derives slug and date on publishing, and in the trash renames and unsticks a post.
_STATUS = status_field(
    ("draft", "pending", "publish", "future", "private", "trash"), ("slug", "date", "sticky")
)
_DATE = Field("date", Date(), _("Date"))
_SCHEDULED_DATE = replace(_DATE, rule=SET_STATUS)  # It decides when the post is published.


class _Template(Type):
    def for_pages(self) -> Json:
        return {"type": "template"}


class Posts(Unrendered):
    fields: Sequence[Field] = (
        _STATUS,
        TITLE,
        CONTENT,
        Field("excerpt", Markup(), _("Excerpt")),
        SLUG,
        Field("featured_media", Picture(), _("Featured image"), none=0),
        Field("template", _Template(), _("Template")),
        Field("author", Reference("wp/v2/users"), _("Author")),
        Field("menu_order", Integer(), _("Order"), none=0),
        Field("sticky", Flag(), _("Stays at the top")),
    )
    everything = {"status": "any"}
    searches_itself = True
    can_create = True
    shows_blocks = True

    def __init__(self, client: SiteClient, post_type: PostType) -> None:
        super().__init__(client)
        self.post_type = post_type
        self.name, self.route = post_type.slug, post_type.route
        self.label = self.label or post_type.label
        if (known := post_types.known(post_type.slug)) and known.tools:
            self.own_tools, self.edit_rule = known.tools, known.tools[-1].replace("-", "/", 1)
        self.is_searched_by_default = not self.own_tools
        queries = (part.query for each in integrations.every() for part in each.post_fields)
        self._query = {key: value for query in queries for key, value in query.items()}
        self.reading = EDIT | self._query
        self._parts: list[PostFields] | None = None

    @classmethod
    async def offered(cls, client: SiteClient) -> "Sequence[Posts]":
        types = (await post_types.registry(client)).types
        return [cls(client, each) for slug, each in types.items() if slug not in _NOT_POSTS]

    async def parse(self, replies: list[Json]) -> list[Item]:
        replies = await closed.with_stored(self.client, self.post_type, replies)
        posts, parts = list(map(self._post, replies)), await self._integrations()
        for part in parts:
            await part.read(posts)
        await custom_fields.read(self.client, self.post_type, posts, _ignored_by(parts))
        for post in posts:
            closed.take_the_rest(post)
        return [
            Item(
                self.name,
                each.id,
                each.state.get("title", ""),
                self.link_of(each.reply),
                each.state,
                each.facts,
                each.fields,
            )
            for each in posts
        ]

    async def is_all_stored(self) -> bool:
        """Whether every text of its items stands in the post or its meta, which the companion gives in bulk."""
        parts = await self._integrations()
        if not all(part.is_in_meta for part in parts):
            return False
        return not await custom_fields.has_top_level(self.client, self.post_type, _ignored_by(parts))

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
        described = (
            dict.fromkeys(_ALWAYS_SHOWN) | await super().describe(item) | await term_lists.described(item)
        )
        for part in await self._integrations():
            described |= await part.describe(item)
        return described | await unknown_builder.described(self, item)

    def shown(self, item: Item) -> Shown | None:
        if item.state["status"] != "publish":
            return None
        if not self.post_type.is_viewable or not item.link:  # A block or a shortcode takes it in by its id.
            return Shown(named_by=str(item.id))
        is_certain = self.name in ("page", "post")
        parts = 1 if item.fields.layout else item.state.get("content", "").count(NEXT_PAGE) + 1
        further = [_further_page(item.link, self.client.site.url, number) for number in range(2, parts + 1)]
        return Shown([item.link, *further], is_certain)

    async def notices(self, item: Item) -> list[str]:
        return await checks.others_autosaves(self, item)

    async def revision(self, item: Item, revision_id: int) -> Json:
        reply = await self.revision_reply(item, revision_id)
        return await revisions.values_in(self.client, self.post_type, item, reply)

    async def fields_of_new(self, names: Sequence[str]) -> Fields:
        parts = await self._integrations()
        own = [replace(_STATUS, rule=None), _DATE, *self._of_this_type]
        own += [field for part in parts for field in await part.fields_of_new(())]
        # An integration that has to guess its fields is asked only about the names that no other has.
        taken = {name for field in own for name in (".".join(map(str, field.in_tools[:2])), *field.aliases)}
        if unknown := [name for name in names if f"fields.{name}" not in taken]:
            own += [field for part in parts for field in await part.fields_of_new(unknown)]
        custom = await custom_fields.of_new(self.client, self.post_type, unknown, _ignored_by(parts))
        places = {field.in_rest for field in own}
        return Fields.of([*self.fields, *(field for field in custom if field.in_rest not in places), *own])

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        steps = await super().plan(current, given)
        steps[-1].values |= {} if current else {"status": "draft"}
        return steps

    async def plan_copy(self, source: Item, given: Json) -> list[Step]:
        values, warnings = copying.values_of(source, await self.fields_of_new(copying.field_names(source)))
        for part in await self._integrations():
            values = await part.copied(source, values, given)
        # Terms that are given by name are looked up in the copy's language.
        steps = await self.plan(None, {key: values[key] for key in values.keys() & {"language"}} | given)
        steps[-1].values = values | steps[-1].values
        steps[-1].warnings += warnings
        if "content" in given and (await steps[-1].fields()).layout:
            raise invalid(
                "content",
                "would not be shown, since the original is built with a page builder",
                "Copy it first, and then edit the copy.",
            )
        return steps

    async def plan_status(self, current: Item, status: str, date: str | None) -> Step:
        step = await super().plan_status(current, status, None)
        step.values |= await dates.for_status(self.client, current, status, date)
        return step

    async def check(self, step: Step) -> list[str]:
        warnings = await super().check(step) + await safe_markup.check_content(step)
        await dates.check(step)
        if step.current is None and step.result["status"] not in dates.UNPUBLISHED:
            right = self.post_type.edit_others.replace("edit_others_", "publish_")
            await rights.require(self.client, right, f"publish a {self.name}")
        # As a draft such a page answers 404, and trashing it resets WordPress's setting for it for good.
        goes_offline = "status" in step.values and step.before.get("status") == "publish"
        if goes_offline and step.current and (purpose := await self._purpose_of(step.current)):
            problem = Message(
                "{item} is the {purpose}, and must stay published",
                item=step.current.label,
                purpose=purpose.name,
            )
            raise invalid("status", problem, purpose.hint)
        await checks.check(self, step)
        for part in await self._integrations():
            warnings += await part.check(step)
        await closed.check(step)
        return warnings

    async def is_public(self, step: Step) -> bool:
        if await visibility.is_public(self, step):
            return True
        fields = await step.fields()
        if any(fields[key].reaches_others for key in step.values):
            return True
        for part in await self._integrations():
            if await part.reaches_visitors(step):
                return True
        # The list of posts and a shop show their page's title even while that is a draft.
        return bool(step.current and await self._purpose_of(step.current))

    def published(self, step: Step) -> Json:
        if step.current is None or step.values.get("status") not in ("publish", "future"):
            return {}
        return {key: value for key, value in step.current.chosen.items() if key not in step.values}

    async def write(self, current: Item, values: Json) -> Written:
        rest, route = self.client.rest, self.route_of(current.id)
        is_trashed = values.get("status") == "trash"
        if is_trashed:
            values = {key: value for key, value in values.items() if key not in ("status", "slug", "sticky")}
        body = await self._request(current.fields, current, values)
        query = self._query | await self.reply_query()
        for part in await self._integrations():
            await part.write(current, values)
        reply, warnings = await closed.save(self.client, self.post_type, current, values, body, query)
        written = Written(warnings=warnings + await unknown_builder.after_write(self, current, values))
        if is_trashed:
            reply = await rest.write("POST", route, None, query | DELETE)  # Never with force.
        has_all = not _written_apart(current.fields, current.state)
        if reply and has_all and not await self.lacks_texts([as_dict(reply)]):
            written.answered = await self.parse_one(reply, may_have_run=True)
        return written

    async def create(self, values: Json, data: bytes) -> Item:
        fields, post_id, rest = await self.fields_for(None, values), None, values
        for part in await self._integrations():
            post_id = post_id or await part.create(values)
        if post_id is None:
            body, rest = await self._request(fields, None, values), _written_apart(fields, values)
            post_id = dig(await self.client.rest.write("POST", self.route, body, {"_fields": "id"}), "id")
        with _already_created():
            if type(post_id) is not int:
                raise SiteError("bad_reply", detail=f"not a {self.name}")
            created = await self.read(post_id)
            # An empty value for a field that the new post does not have is filler.
            missing = {
                key: value
                for key, value in created.differing(rest).items()
                if value != "" or key in created.state
            }
            if not missing:
                return created
            # The new post may not show a field yet, and then has no declaration of it.
            known = Fields({key: fields[key] for key in missing} | created.fields)
            await self.write(replace(created, fields=known), missing)
            return await self.read(post_id)

    async def _request(self, fields: Fields, current: Item | None, values: Json) -> Json:
        body = fields.body(values)
        for part in await self._integrations():
            await part.complete(body, current, values)
        return body

    async def _integrations(self) -> list[PostFields]:
        if self._parts is None:
            active = integrations.named(await self.client.components())
            self._parts = [
                part(self.client, self.post_type)
                for integration in integrations.every()
                for part in integration.post_fields
                if (integration in active or not part.needs_detection)
                and self.post_type.slug in (part.post_types or [self.post_type.slug])
            ]
        return self._parts

    async def _purpose_of(self, item: Item) -> Purpose | None:
        if self.name != "page":
            return None
        for part in await self._integrations():
            if purpose := await part.purpose_of(item):
                return purpose
        return await checks.purpose_of(self, item)

    async def _term_query(self, given: Given) -> Json:
        queries = [
            await (part.term_query(given.item) if given.item else part.term_query_of_new(given.arguments))
            for part in await self._integrations()
        ]
        return {key: value for query in queries for key, value in query.items()}

    @functools.cached_property
    def _of_this_type(self) -> list[Field]:
        parent = Field("parent", Reference(self.route), _("Parent"), changes_too=["slug"], none=0)
        taxonomies = (Terms(self.client, each) for each in self.post_type.taxonomies)
        return [parent, *(term_lists.field_of(each, self._term_query) for each in taxonomies)]

    def _post(self, reply: Json) -> Post:
        # The item keeps its reply, so the rendered copies are dropped from it.
        texts = {key: {"raw": raw(reply, key)} for key in TEXTS if key in reply}
        facts = {"modified": as_text(reply.get("modified")), "links": links_of(reply), "reply": reply | texts}
        post, (parent, *terms) = Post(reply, facts), self._of_this_type
        post.add(_STATUS, as_text(reply.get("status")))
        for field in (*self.fields[1:], parent):
            post.take(field)
        if date := dates.of(reply):
            post.add(_SCHEDULED_DATE if post.state["status"] == "future" else _DATE, date["date"])
        for field in terms:
            if field.in_rest not in post.places:  # A site may give a taxonomy the name of another key.
                post.add(field, field.read(reply))
        return post


def _further_page(link: str, home: str, number: int) -> str:
    """As `_wp_link_page` in WordPress."""
    if "?" in link:
        return f"{link}&page={number}"
    base = link.rstrip("/")
    return f"{base}{'/page' if base == home else ''}/{number}{link[len(base) :]}"


def _ignored_by(parts: list[PostFields]) -> list[str]:
    return [pattern for part in parts for pattern in part.ignored]


def _written_apart(fields: Fields, values: Json) -> Json:
    return {key: value for key, value in values.items() if not fields[key].in_rest}


@contextlib.contextmanager
def _already_created() -> Iterator[None]:
    try:
        yield
    except GatewayError as error:
        error.code = "lit_outcome_unknown"  # So that the applier looks for the new post.
        raise
