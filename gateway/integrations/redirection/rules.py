"""Redirection's rules. One with a pattern, a condition or another action can only be turned on and off."""

from dataclasses import replace
from urllib.parse import urljoin

from gateway.integrations.redirection.addresses import Source, Target, comparable, path_on
from gateway.sdk import (
    EXISTS,
    Choice,
    Field,
    Fields,
    Flag,
    GatewayError,
    Item,
    ItemId,
    Json,
    Message,
    NotFound,
    Resource,
    Scanned,
    Shown,
    SiteClient,
    SiteError,
    Step,
    Written,
    _,
    as_dict,
    as_text,
    dicts_in,
    dig,
    guarded,
    invalid,
    planned,
    printable,
)

NAMESPACE = "redirection/v1"
FROM, TO, CODE, ENABLED = "field.from", "field.to", "field.code", "field.enabled"
_CODES = {
    301: _("Moved for good"),
    302: _("Moved for now"),
    303: _("See elsewhere"),
    307: _("Moved for now, also for forms"),
    308: _("Moved for good, also for forms"),
}
_NEW = {CODE: 301, ENABLED: True}
_PER_PAGE, _MOST_PAGES, _MOST_HOPS = 200, 50, 5
_BY_WORDPRESS = 1  # The other modules only write rules for a web server.


class Redirects(Resource):
    name = "redirect"
    label = _("Redirect")
    route = f"{NAMESPACE}/redirect"
    rule = "lit/edit-redirects"
    capability = "manage_options"
    is_paged = False  # Its pages count from 0, and come in an envelope.
    can_create = True
    fields = (
        Field(FROM, Source(), _("Old address"), place="url"),
        Field(TO, Target(), _("Leads to"), place=("action_data", "url")),
        Field(CODE, Choice(_CODES), _("Kind of redirect"), place="action_code"),
        Field(ENABLED, Flag(), _("Turned on")),
    )
    # An update resets each of these that it leaves out.
    facts = (
        "title",
        "regex",
        "match_type",
        "match_data",
        "action_type",
        "action_data",
        "group_id",
        "position",
    )

    def item_of(self, reply: Json) -> Item:
        item, source = super().item_of(reply), as_text(reply.get("url"))
        if _is_plain(reply):
            return replace(item, link=urljoin(self.client.site.url, "/" + source.lstrip("/")))
        fields = Fields.of(replace(each, is_read_only=each.key != ENABLED) for each in item.fields.values())
        return replace(item, fields=fields)

    def title_of(self, state: Json) -> str:
        return as_text(state.get(FROM))

    def row(self, item: Item) -> Json:
        return super().row(item) | {"to": as_text(item.value(TO))[:300], "enabled": item.value(ENABLED)}

    def shown(self, item: Item) -> Shown | None:
        if not item.value(ENABLED):
            return None
        return Shown([item.link], leads_to=as_text(item.value(TO))) if _is_plain(item.facts) else Shown()

    async def read(self, item_id: ItemId) -> Item:
        self.route_of(item_id)
        for item in await self._listed({"filterBy[id]": item_id}):
            if item.id == item_id:
                return item
        raise NotFound(Message("The site has no such redirect."), "Take its id from lit-content-search.")

    async def scan(self) -> Scanned:
        found: dict[ItemId, Item] = {}
        for page in range(_MOST_PAGES):
            items = await self._listed({"page": page, "direction": "asc"})
            found |= {item.id: item for item in items}
            if len(items) < _PER_PAGE:
                return Scanned(list(found.values()))
        return Scanned(list(found.values()), f"Only the oldest {len(found)} were read.")

    async def plan(self, current: Item | None, given: Json) -> list[Step]:
        (step,) = await super().plan(current, given)
        if current is None:
            step.values |= {key: value for key, value in _NEW.items() if key not in step.values}
            for key in (FROM, TO):
                if key not in step.values:
                    raise invalid(self.argument_name(key), "is required")
            if same := next(iter(await self.starting_at(step.values[FROM])), None):
                raise self._taken(same)
        return [step]

    async def check(self, step: Step) -> list[str]:
        await super().check(step)
        if step.current is None:
            await self.group()
        if _only_stops(step) or not step.result[ENABLED]:
            return []
        if step.current is None or _is_plain(step.current.facts):
            await self._check_rivals_and_loops(step)
        if step.current is None or TO in step.values or not await self.guarded_by(step):
            return []
        # A reviewer sees only what changes, and has to know where it leads.
        targets = (
            each for key, each in as_dict(step.current.facts["action_data"]).items() if key.startswith("url")
        )
        return [
            Message(
                "{item} leads to: {targets}",
                item=step.current.label,
                targets=printable(", ".join(map(str, targets)), 1000),
            )
        ]

    async def guarded_by(self, step: Step) -> list[str]:
        """A rule with a pattern or a condition is guarded too, since where it leads cannot be told."""
        is_plain = step.current is None or _is_plain(step.current.facts)
        stays = is_plain and path_on(self.client.site.url, as_text(step.result.get(TO))) is not None
        return [] if stays or _only_stops(step) else [guarded.REDIRECT_AWAY]

    async def write(self, current: Item, values: Json) -> Written:
        if values.get(EXISTS) is False:
            await self._bulk("delete", current.id)
            return Written()
        if values.keys() - {ENABLED}:
            kept = {key: current.facts[key] for key in self.facts}
            body = kept | self.body(current, current.state | values)
            await self.client.rest.write("POST", self.route_of(current.id), body)
        if ENABLED in values:
            await self._bulk("enable" if values[ENABLED] else "disable", current.id)
        return Written()

    async def create(self, values: Json, data: bytes) -> Item:
        """Redirection answers with a list of the newest rules, in which the new one is looked up."""
        body = {"match_type": "url", "action_type": "url", "group_id": await self.group()}
        reply = await self.client.rest.write("POST", self.route, body | self.body(None, values))
        for item in await self.parse(dicts_in(dig(reply, "items"))):
            if item.value(FROM) == values[FROM]:
                return item
        raise SiteError("bad_reply", True, "the new redirect is not in its list")

    async def newest_id(self) -> int | None:
        return max((int(item.id) for item in await self._listed({"per_page": 5})), default=0)

    async def created_since(self, newest_id: int, values: Json) -> list[Item]:
        newer = (item for item in await self._listed({}) if int(item.id) > newest_id)
        return [item for item in newer if item.value(FROM) == values[FROM]]

    async def starting_at(self, path: str) -> list[Item]:
        """The plain rules that send visitors away from this path, once the change's earlier steps are taken."""
        if not (wanted := comparable(path)):
            return []
        listed = await self._listed({"filterBy[url]": wanted.partition("?")[0]})
        items = (planned.item(each.id, self.name) or each for each in listed if _is_plain(each.facts))
        return [each for each in items if each.value(ENABLED) and comparable(each.value(FROM)) == wanted]

    async def group(self) -> int:
        query: Json = {"orderby": "id", "direction": "asc", "per_page": _PER_PAGE}
        for group in dicts_in(dig(await self.client.rest.get(f"{NAMESPACE}/group", query), "items")):
            if group.get("enabled") and group.get("module_id") == _BY_WORDPRESS:
                return int(group["id"])
        problem = Message("Redirection is not set up yet, or none of its groups is turned on")
        raise invalid("type", problem, "An administrator can do that in wp-admin, under Tools.")

    async def _check_rivals_and_loops(self, step: Step) -> None:
        own_id = step.current.id if step.current else None
        if step.values.keys() & {FROM, ENABLED}:
            for other in await self.starting_at(step.result[FROM]):
                if other.id != own_id and self._end_of(other.state) != self._end_of(step.result):
                    raise self._taken(other)
        rule = step.result
        for _hop in range(_MOST_HOPS):
            if (path := path_on(self.client.site.url, as_text(rule.get(TO)))) is None:
                break
            if comparable(path) == comparable(step.result[FROM]):
                raise invalid(
                    self.argument_name(TO),
                    Message("leads back to the old address, so visitors would get no page"),
                )
            if not (following := [each for each in await self.starting_at(path) if each.id != own_id]):
                break
            rule = following[0].state

    async def _listed(self, query: Json) -> list[Item]:
        async with self.explaining():
            reply = await self.client.rest.get(self.route, {"per_page": _PER_PAGE} | query)
        if "items" not in as_dict(reply):
            raise SiteError("bad_reply", detail="not a list of redirects")
        return await self.parse(dicts_in(reply["items"]))

    async def _bulk(self, action: str, item_id: ItemId) -> None:
        await self.client.rest.write("POST", f"{NAMESPACE}/bulk/redirect/{action}", {"items": [item_id]})

    def _end_of(self, rule: Json) -> str:
        target = as_text(rule.get(TO))
        return comparable(path_on(self.client.site.url, target) or target)

    def _taken(self, other: Item) -> GatewayError:
        problem = Message("{item} starts there already, and would win", item=other.label)
        return invalid(self.argument_name(FROM), problem, "Update that one.")


async def steps_for_new_address(client: SiteClient, old: str, new: str) -> list[Step]:
    kind = Redirects(client)
    source, target = (path_on(client.site.url, each) for each in (old, new))
    if not source or not target or comparable(source) == comparable(target) or not await kind.may_edit():
        return []
    try:
        await kind.group()
        rule = next(iter(await kind.starting_at(source)), None)
        steps = await kind.plan(rule, {"fields": {"to": target} | ({} if rule else {"from": source})})
    except GatewayError as error:
        if error.code not in ("lit_validation_failed", "lit_forbidden"):
            raise
        return []
    # A rule from an earlier move would lead away from the item, now that it is back.
    hiding = [Step(kind, each, {ENABLED: False}) for each in await kind.starting_at(target)]
    return [replace(step, follows=bool(hiding)) for step in (*hiding, *steps)]


def _is_plain(rule: Json) -> bool:
    return (rule.get("match_type"), rule.get("action_type")) == ("url", "url") and not rule.get("regex")


def _only_stops(step: Step) -> bool:
    return all(key in (ENABLED, EXISTS) and value is False for key, value in step.values.items())
