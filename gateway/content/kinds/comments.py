"""Comments: moderating, editing and answering them."""

import contextlib
import html
import ipaddress
from collections.abc import Sequence
from dataclasses import replace

from gateway.common.errors import Forbidden, invalid
from gateway.common.jsonio import Json, as_text
from gateway.common.messages import Message, marked, reworded
from gateway.common.translation import _
from gateway.content import planned, safe_markup
from gateway.content.fields import Field, Fields
from gateway.content.item import Item
from gateway.content.kind import Query, Shown, Step
from gateway.content.resource import Resource
from gateway.content.standard_fields import CONTENT, status_field
from gateway.content.value_types import AnyOf, Reference
from gateway.markup import usually_kept

_FILTERS = {"any": "all", "approved": "approve"}  # WordPress finds nothing under its own word `approved`.
_FACTS = ("author_name", "author_url", "date")


class Comments(Resource):
    name = "wp_comment"
    label = _("Comment")
    route = "wp/v2/comments"
    rule = "lit/edit-comments"
    capability = "moderate_comments"
    fields = (
        CONTENT,
        status_field(("approved", "hold", "spam", "trash")),
        Field("post", AnyOf("post"), _("Post"), is_read_only=True),
        Field("parent", Reference(route), _("In answer to"), is_read_only=True),
    )
    facts = ("type", "author", "author_ip", "author_user_agent", *_FACTS)
    searches_itself = True
    # An empty type means reviews, pingbacks and all others but the editors' notes. A shop may then hide
    # its reviews, unless the query also has a condition on ids.
    everything = {"status": "all", "type": "", "exclude": 0}

    def item_of(self, reply: Json) -> Item:
        facts: Json = {key: html.unescape(as_text(reply.get(key))) for key in _FACTS}
        facts |= {"origin": _origin(reply), "author": reply.get("author"), "modified": facts["date"]}
        facts["comment_type"] = as_text(reply.get("type"))[:20]
        return replace(super().item_of(reply), title=facts["author_name"], facts=facts)

    def search_query(self, query: Query) -> Json:
        return super().search_query(query) | {"status": _FILTERS.get(query.status, query.status)}

    def row(self, item: Item) -> Json:
        more = {"post": item.state["post"], "comment_type": item.facts["comment_type"]}
        return super().row(item) | more | {"excerpt": item.state["content"][:200]}

    async def describe(self, item: Item) -> Json:
        return await super().describe(item) | {key: item.facts[key] for key in (*_FACTS, "comment_type")}

    def shown(self, item: Item) -> Shown | None:
        return (shown := super().shown(item)) and shown._replace(is_certain=True)

    async def fields_of_new(self, names: Sequence[str]) -> Fields:
        return Fields.of(replace(field, rule=None) for field in self.fields)

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        allowed = {"content"} if current else {"content", "parent"}
        if unknown := given.keys() - allowed:
            raise invalid(min(unknown), f"a {self.name} takes only {' and '.join(sorted(allowed))} here")
        if not given.get("content", "").strip():
            raise invalid("content", "is required")
        if current:
            return [Step(self, current, given)]
        if not given.get("parent"):
            raise invalid("parent", "is required: the id of the comment to answer")
        parent = await self.read(given["parent"])
        return [Step(self, None, given | {"post": parent.state["post"], "status": "approved"})]

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        if step.current is None and (await self._parent_of(step)).state["status"] != "approved":
            raise invalid(
                reworded("parent", marked(_("In answer to"))),
                Message("is not approved, so visitors would not see the answer"),
                "Approve it first.",
            )
        if step.values == {"status": "trash"} or not await self._is_filtered(step):
            return []
        try:
            return await safe_markup.check_short_text(step, usually_kept.doubtful_in_comment)
        except Forbidden as refusal:
            if step.values in ({"status": "hold"}, {"status": "spam"}):
                refusal.hint = "Trash it instead, which keeps its markup, or tell the user to use wp-admin."
            raise

    def published(self, step: Step) -> Json:
        if step.current is None or step.values.get("status") != "approved":
            return {}
        author = {key: step.current.facts[key] for key in ("author_name", "author_url")}
        return {key: value for key, value in author.items() if value} | {"content": step.result["content"]}

    def body(self, current: Item | None, values: Json) -> Json:
        """WordPress would put the gateway's address and name in place of the writer's, which spam filters report."""
        return (current.facts["origin"] if current else {}) | values

    async def _parent_of(self, step: Step) -> Item:
        return planned.item(step.values["parent"], self.name) or await self.read(step.values["parent"])

    async def _is_filtered(self, step: Step) -> bool:
        """WordPress filters unless both the writer and whoever saves may use any markup."""
        if "<" not in step.result["content"] + step.before.get("content", ""):
            return False
        is_by_visitor = step.current is not None and not step.current.facts["author"]
        return is_by_visitor or not await safe_markup.keeps_markup(step)


def _origin(reply: Json) -> Json:
    origin = {"author_user_agent": as_text(reply.get("author_user_agent"))}
    with contextlib.suppress(ValueError):  # WordPress refuses what is no address, though it may hold one.
        ipaddress.ip_address(as_text(reply.get("author_ip")))
        origin["author_ip"] = reply["author_ip"]
    return origin
