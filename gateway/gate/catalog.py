"""The tools and abilities that a site offers one user."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from gateway.common import clock, integrations
from gateway.common.errors import Forbidden, GatewayError
from gateway.common.jsonio import Json, as_dict, as_text, dicts_in, dig
from gateway.common.levels import Level
from gateway.common.tasks import SingleFlight, gather_limited
from gateway.config.models import DEFAULT_ENDPOINT
from gateway.gate import names, results
from gateway.gate.caller import Caller
from gateway.gate.claims import Claims
from gateway.gate.portable import portable
from gateway.policy.decision import Effect, Operation
from gateway.store.abilities import Claim
from gateway.wordpress import abilities, schemas
from gateway.wordpress.adapter import MAX_ITEMS, RpcError
from gateway.wordpress.failures import LoginRefused, SiteError

DISCOVER = "mcp-adapter-discover-abilities"
INFO = "mcp-adapter-get-ability-info"
EXECUTE = "mcp-adapter-execute-ability"
META_TOOLS = (DISCOVER, INFO, EXECUTE)
MAX_ANNOTATION_AGE = 15 * 60
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
_BROKEN_ABILITY = ("php_error", "aborted", "server_error", "empty_reply", "bad_reply", "too_large")


@dataclass(frozen=True)
class SiteTool:
    site_name: str
    definition: Json
    schema: Json  # Before it was made portable.
    is_read: bool
    ability_name: str = ""  # The ability that it stands for, where that is known.

    @cached_property
    def operation(self) -> Operation:
        return Operation(
            (self.ability_name or self.site_name, self.site_name, self.definition["name"]),
            _effect(self.is_read),
            is_own=False,
        )

    def claim(self) -> Claim:
        return Claim(self.site_name, self.definition.get("description", ""), self.is_read)

    def as_write(self) -> "SiteTool":
        hints = self.definition["annotations"] | {"readOnlyHint": False}
        return replace(self, definition=self.definition | {"annotations": hints}, is_read=False)


@dataclass(frozen=True, slots=True)
class Ability:
    name: str  # Differs from site_name only where that clashes with one of ours.
    site_name: str
    tool_name: str
    label: str
    description: str
    _operations: dict[bool, Operation] = field(default_factory=dict, compare=False)

    def operation(self, is_read: bool) -> Operation:
        if is_read not in self._operations:
            self._operations[is_read] = Operation(
                (self.site_name, self.tool_name), _effect(is_read), is_own=False
            )
        return self._operations[is_read]

    def claim(self, is_read: bool | None) -> Claim:
        return Claim(self.site_name, self.description, is_read)

    @property
    def advised(self) -> str:
        """Its description for models."""
        if tool := integrations.better_tool(self.site_name):
            return f"This cannot be undone. Prefer {tool} where that is offered and can do it. {self.description}"
        return self.description

    def summary(self) -> Json:
        return {"name": self.name, "label": self.label, "description": self.advised}


@dataclass(frozen=True, slots=True)
class Details:
    """`info` is empty where the site would not describe the ability. It then counts as a write."""

    info: Json
    is_read: bool
    takes_object: bool

    @classmethod
    def of(cls, info: Json) -> "Details":
        for key in ("input_schema", "output_schema"):
            if key in info:
                info[key] = schemas.repair(info[key])
        if info:
            info["input_schema"], info["meta"] = info.get("input_schema", {}), as_dict(info.get("meta"))
        hints = as_dict(dig(info, "meta", "annotations"))
        is_read = (
            hints.get("readonly", hints.get("readOnlyHint")) is True and hints.get("destructive") is not True
        )
        return cls(info, is_read, schemas.takes_object(info.get("input_schema")))


@dataclass
class Catalog:
    claims: Claims
    tools: dict[str, SiteTool] = field(default_factory=dict)
    meta_tools: dict[str, str] = field(default_factory=dict)  # Our spelling to the site's.
    abilities: dict[str, Ability] = field(default_factory=dict)
    by_tool_name: dict[str, Ability] = field(default_factory=dict)
    details: dict[str, Details] = field(default_factory=dict)
    problem: GatewayError | None = None  # Why the site's MCP server has no part in it.
    over_rest: bool = False  # The abilities come from WordPress itself.
    loaded_at: float = field(default_factory=lambda: clock.now())
    _single_flight: SingleFlight = field(default_factory=SingleFlight)

    def believed(self, caller: Caller, operation: Operation) -> Operation:
        """A catalog is kept while the site will not renew it, but what was a read then may be a write now."""
        if operation.effect is not Effect.READ or clock.now() - self.loaded_at < MAX_ANNOTATION_AGE:
            return operation
        if caller.policy.level is not Level.FULL and caller.policy.allows(*operation.names):
            minutes = MAX_ANNOTATION_AGE // 60
            raise SiteError(
                "bad_reply", detail=f"it has not confirmed for {minutes} minutes that this only reads"
            )
        return replace(operation, effect=Effect.PUBLIC)

    def allowed(self, caller: Caller) -> list[Ability]:
        """The abilities that policy allows by name alone, which costs no request."""
        allows = caller.policy.allows
        return [each for each in self.abilities.values() if allows(each.site_name, each.tool_name)]

    async def details_of(self, caller: Caller, ability: Ability) -> Details:
        if details := self.details.get(ability.name):
            return details
        return await self._single_flight.join(
            ability.name, lambda: self._load_details(caller, ability), LoginRefused
        )

    async def load_details(self, caller: Caller, abilities: list[Ability]) -> None:
        missing = [
            partial(self.details_of, caller, each) for each in abilities if each.name not in self.details
        ]
        if missing:
            await gather_limited(max(1, caller.site.config.max_concurrency * 3 // 4), list(missing))

    async def _load_details(self, caller: Caller, ability: Ability) -> Details:
        try:
            info = await self.ask(caller, INFO, {"ability_name": ability.site_name})
        except SiteError as error:
            if error.cause not in _BROKEN_ABILITY:
                raise
            info = {}
        await self.take_in(caller, {ability.name: Details.of(info)})
        return self.details[ability.name]

    async def take_in(self, caller: Caller, described: dict[str, Details]) -> None:
        """Adds details, with no claim to be read-only that the operator has yet to confirm."""
        claims = {
            name: self.abilities[name].claim(each.is_read if each.info else None)
            for name, each in described.items()
        }
        doubted = await self.claims.doubted_among(caller.site.id, claims.values())
        for name, each in described.items():
            self.details[name] = replace(each, is_read=False) if claims[name].name in doubted else each

    async def ask(self, caller: Caller, meta_tool: str, arguments: Json) -> Json:
        if meta_tool not in self.meta_tools:
            return {}
        params = {"name": self.meta_tools[meta_tool], "arguments": arguments}
        try:
            result = await caller.client.rpc("tools/call", params)
        except RpcError:
            return {}
        return {} if result.get("isError") else results.data_of(result)


async def load(caller: Caller, reserved: Collection[str], claims: Claims) -> Catalog:
    catalog, previous = Catalog(claims), caller.client.session.caches["catalog"].value
    try:
        listed = await caller.client.session.adapter.list_all(caller.client.rest, "tools/list", "tools")
    except (SiteError, Forbidden) as error:
        if isinstance(error, SiteError) and error.cause != "adapter_missing":
            raise
        # An operator who names another server has chosen what it offers, and nothing else.
        if isinstance(error, SiteError) and caller.site.config.endpoint == DEFAULT_ENDPOINT:
            return await _load_over_rest(caller, reserved, claims, error)
        # A missing adapter is a lasting state, so it is cached like any catalog.
        return Catalog(claims, problem=error)
    tools = {name: tool for tool in listed if (name := as_text(tool.get("name")).strip())}
    for name in list(tools):
        if meta_tool := _as_meta_tool(name):
            catalog.meta_tools[meta_tool] = tools.pop(name)["name"]
    taken = {*reserved, *META_TOOLS}
    tool_names = names.assign(tools, taken)
    catalog.tools = {tool_names[name]: _site_tool(tool, tool_names[name]) for name, tool in tools.items()}
    if EXECUTE in catalog.meta_tools:
        answer = await catalog.ask(caller, DISCOVER, {})
        if "abilities" not in answer and previous and previous.abilities:
            # Raising keeps the previous catalog in the cache, where an empty one would hide every ability.
            raise SiteError("bad_reply", detail="it did not list its abilities")
        discovered = dicts_in(answer.get("abilities"))
        _add_abilities(catalog, discovered[:MAX_ITEMS], reserved, taken | catalog.tools.keys())
    await _find_namespaces(caller, catalog)
    # An ability's own claim comes with its details, which are loaded only once they are needed.
    said = [each.claim(None) for each in catalog.abilities.values()]
    doubted = await claims.doubted_among(
        caller.site.id, said + [each.claim() for each in catalog.tools.values()]
    )
    catalog.tools = {
        name: tool.as_write() if tool.site_name in doubted else tool for name, tool in catalog.tools.items()
    }
    if previous:
        await catalog.load_details(
            caller, [each for each in catalog.abilities.values() if each.name in previous.details]
        )
    return catalog


async def _find_namespaces(caller: Caller, catalog: Catalog) -> None:
    """The tool `shop-admin-refund` may be `shop/admin-refund` or `shop-admin/refund`, so the site is asked."""
    known = {each.site_name for each in catalog.abilities.values()}
    if catalog.tools and any("/" in each for each in caller.site.config.abilities.allow):
        known |= {each["name"] for each in await abilities.shown_in_rest(caller.client.rest)}
    readings = defaultdict(list)
    for name in known:
        readings[name.replace("/", "-")].append(name)
    for name, tool in catalog.tools.items():
        if len(readings[tool.site_name]) == 1:
            catalog.tools[name] = replace(tool, ability_name=readings[tool.site_name][0])


async def _load_over_rest(
    caller: Caller, reserved: Collection[str], claims: Claims, problem: SiteError
) -> Catalog:
    described = {each["name"]: each for each in await abilities.public_for_mcp(caller.client.rest)}
    catalog = Catalog(claims, problem=problem, over_rest=True)
    _add_abilities(catalog, list(described.values()), reserved, {*reserved, *META_TOOLS})
    await catalog.take_in(
        caller, {name: Details.of(described[each.site_name]) for name, each in catalog.abilities.items()}
    )
    if catalog.abilities:
        catalog.meta_tools = {name: name for name in META_TOOLS}
    return catalog


def _effect(is_read: bool) -> Effect:
    return Effect.READ if is_read else Effect.PUBLIC


def _as_meta_tool(name: str) -> str | None:
    spelling = name.lower().replace("_", "-").replace("/", "-")
    return spelling if spelling in META_TOOLS else None


def _site_tool(tool: Json, name: str) -> SiteTool:
    # The outputSchema is left out: PHP's replies break their own, and clients would then reject a call that
    # has run.
    stated = as_dict(tool.get("annotations"))
    hints = {key: stated[key] for key in _HINTS if isinstance(stated.get(key), bool)}
    schema = schemas.tool_input(tool.get("inputSchema"))
    definition = {
        "name": name,
        **results.texts_named(tool, "title", "description"),
        "inputSchema": portable(schema),
        "annotations": results.texts_named(stated, "title") | hints,
    }
    is_read = hints.get("readOnlyHint") is True and not hints.get("destructiveHint")
    return SiteTool(tool["name"], definition, schema, is_read)


def _add_abilities(
    catalog: Catalog, discovered: list[Json], reserved: Collection[str], taken: set[str]
) -> None:
    # Meta-tools are left out, because one that is offered as an ability would run any other ability unjudged.
    entries = {
        name: entry
        for entry in discovered
        if (name := as_text(entry.get("name"))) and not _as_meta_tool(name.strip())
    }
    tool_names = names.assign(entries, taken)
    for site_name, entry in entries.items():
        tool_name = tool_names[site_name]
        clashes = site_name.startswith("lit/") and site_name.replace("/", "-", 1) in reserved
        name = tool_name.replace("-", "/", 1) if clashes else site_name
        ability = Ability(
            name, site_name, tool_name, as_text(entry.get("label")), as_text(entry.get("description"))
        )
        catalog.abilities[name] = catalog.by_tool_name[tool_name] = ability
