"""Comments: moderating, editing and answering them."""

import contextlib
import html
import ipaddress

from gateway.common.errors import Forbidden, invalid
from gateway.common.jsonio import Json, as_text
from gateway.content import safe_markup
from gateway.content.item import Item
from gateway.content.kind import Query, Step, Written
from gateway.content.resource import DELETE, Resource, raw
from gateway.markup import usually_kept
from gateway.markup.forms import Form

_FILTERS = {"any": "all", "approved": "approve"}  # WordPress finds nothing under its own word `approved`.
_FACTS = ("author_name", "author_url", "date")


class Comments(Resource):
    name = "wp_comment"
    route = "wp/v2/comments"
    rule = "lit/edit-comments"
    capability = "moderate_comments"
    text_fields = {"content": Form.HTML}
    statuses = ("approved", "hold", "spam", "trash")
    # An empty type means reviews, pingbacks and all others but the editors' notes. WooCommerce then hides
    # its reviews, unless the query also has a condition on ids.
    everything = {"status": "all", "type": "", "exclude": 0}
    keys = "id,post,parent,status,type,content,link,date,author,author_name,author_url,author_ip,author_user_agent"

    async def parse(self, replies: list[Json]) -> list[Item]:
        return [self._item(reply) for reply in replies]

    def search_query(self, query: Query) -> Json:
        return super().search_query(query) | {"status": _FILTERS.get(query.status, query.status)}

    def row(self, item: Item) -> Json:
        more = {"post": item.state["post"], "comment_type": item.facts["comment_type"]}
        return super().row(item) | more | {"excerpt": item.state["content"][:200]}

    async def describe(self, item: Item) -> Json:
        return await super().describe(item) | {key: item.facts[key] for key in (*_FACTS, "comment_type")}

    async def plan(self, current: Item | None, arguments: Json) -> list[Step]:
        allowed = {"content"} if current else {"content", "parent"}
        if unknown := arguments.keys() - allowed:
            raise invalid(min(unknown), f"a {self.name} takes only {' and '.join(sorted(allowed))} here")
        if not arguments.get("content", "").strip():
            raise invalid("content", "is required")
        if current:
            return [Step(self, current, arguments)]
        if not arguments.get("parent"):
            raise invalid("parent", "is required: the id of the comment to answer")
        parent = await self.read(arguments["parent"])
        return [Step(self, None, arguments | {"post": parent.state["post"], "status": "approved"})]

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        if step.current is None and (await self.read(step.values["parent"])).state["status"] != "approved":
            raise invalid(
                "parent", "is not approved, so visitors would not see the answer", "Approve it first."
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

    async def write(self, current: Item, values: Json) -> Written:
        if values.get("status") != "trash":
            return await super().write(current, values)
        if others := {key: value for key, value in values.items() if key != "status"}:
            await super().write(current, others)
        # Where the trash is off, this is refused. The status `trash` would delete the comment for good.
        reply = await self.client.rest.write("POST", self.route_of(current.id), None, DELETE)
        return Written(await self.parse_one(reply, may_have_run=True))

    async def _is_filtered(self, step: Step) -> bool:
        """WordPress filters unless both the writer and whoever saves may use any markup."""
        if "<" not in step.result["content"] + step.before.get("content", ""):
            return False
        is_by_visitor = step.current is not None and not step.current.facts["author"]
        return is_by_visitor or not await safe_markup.keeps_markup(step)

    def _item(self, reply: Json) -> Item:
        state = {"content": raw(reply, "content")} | {
            key: reply.get(key) for key in ("status", "post", "parent")
        }
        facts: Json = {key: html.unescape(as_text(reply.get(key))) for key in _FACTS}
        facts |= {"origin": _origin(reply), "author": reply.get("author")}
        facts["comment_type"] = as_text(reply.get("type"))[:20]
        link = as_text(reply.get("link"))
        return Item(
            self.name, reply["id"], facts["author_name"], link, state, facts | {"modified": facts["date"]}
        )


def _origin(reply: Json) -> Json:
    origin = {"author_user_agent": as_text(reply.get("author_user_agent"))}
    with contextlib.suppress(ValueError):  # WordPress refuses what is no address, though it may hold one.
        ipaddress.ip_address(as_text(reply.get("author_ip")))
        origin["author_ip"] = reply["author_ip"]
    return origin
