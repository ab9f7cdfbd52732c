"""A list that the site's MCP server offers besides its tools, as far as policy admits it."""

from collections.abc import Callable
from dataclasses import dataclass

from gateway.common.jsonio import Json, as_text
from gateway.gate import results
from gateway.gate.caller import Caller
from gateway.policy.decision import Effect, Operation, is_offered
from gateway.wordpress.failures import SiteError


@dataclass(frozen=True)
class Listing:
    method: str
    key: str
    address: str
    effect: Effect
    further_fields: Callable[[Json], Json] = lambda _: {}

    def operation(self, item: Json) -> Operation:
        return Operation((item["name"], item[self.address]), self.effect, is_own=False)

    async def listed(self, caller: Caller) -> list[Json]:
        return await caller.client.cached(self.method, lambda _: self._load(caller))

    async def visible(self, caller: Caller) -> Json:
        items = await self.listed(caller)
        return {self.key: [item for item in items if is_offered(caller.policy, self.operation(item))]}

    async def _load(self, caller: Caller) -> list[Json]:
        try:
            items = await caller.client.session.adapter.list_all(caller.client.rest, self.method, self.key)
        except SiteError as error:
            if error.cause != "adapter_missing":
                raise
            return []
        return [self._clean(item) for item in items if as_text(item.get(self.address))]

    def _clean(self, item: Json) -> Json:
        texts = results.texts_named(item, self.address, "name", "title", "description", "mimeType")
        return {"name": item[self.address]} | texts | self.further_fields(item)
