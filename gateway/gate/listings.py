"""The prompts, resources and resource templates of a site's MCP server, as far as policy admits them."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from urllib.parse import unquote

from gateway.common.errors import NotFound
from gateway.common.jsonio import Json, as_text, dicts_in
from gateway.common.text import printable
from gateway.gate import results
from gateway.gate.call import Call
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


def _arguments(prompt: Json) -> Json:
    return {
        "arguments": [
            results.texts_named(each, "name", "description") | {"required": each.get("required") is True}
            for each in dicts_in(prompt.get("arguments"))
            if as_text(each.get("name"))
        ]
    }


# A prompt is an ability that runs on the site, and MCP has no annotation that calls it read-only.
PROMPTS = Listing("prompts/list", "prompts", "name", Effect.PUBLIC, _arguments)


class PromptCall(Call):
    async def run(self, caller: Caller) -> Json:
        params = {"name": self.name, "arguments": self.arguments}
        return results.prompt(await caller.client.rpc("prompts/get", params, effect=True))


async def resolve_prompt(caller: Caller, name: str, arguments: Json) -> Call:
    for prompt in await PROMPTS.listed(caller):
        if prompt["name"] == name:
            return PromptCall(name, prompt.get("title") or name, arguments, PROMPTS.operation(prompt))
    raise NotFound(f"This site has no prompt {printable(name)}.", "List the prompts.")


RESOURCES = Listing("resources/list", "resources", "uri", Effect.READ)
TEMPLATES = Listing("resources/templates/list", "resourceTemplates", "uriTemplate", Effect.READ)


class ResourceCall(Call):
    async def run(self, caller: Caller) -> Json:
        result = await caller.client.rpc("resources/read", self.arguments)
        contents = (
            results.resource_contents(self.arguments | item) for item in dicts_in(result.get("contents"))
        )
        return {"contents": [item for item in contents if item]}


async def resolve_resource(caller: Caller, uri: str) -> Call:
    resources = await RESOURCES.listed(caller)
    if listed := next((item for item in resources if item["uri"] == uri), None):
        operation = RESOURCES.operation(listed)
    else:
        listed, *others = await _templates_for(caller, uri)
        # The site may pick any template that fits, and none may lead to a barred resource in another spelling.
        possible = [TEMPLATES.operation(each) for each in others]
        possible += [
            RESOURCES.operation(each) for each in resources if _loosely(each["uri"]) == _loosely(uri)
        ]
        # The caller wrote the URI, so it can bar but never allow.
        operation = replace(
            TEMPLATES.operation(listed), barred_by=(uri, unquote(uri)), may_be=tuple(possible)
        )
    return ResourceCall(listed["name"], listed["name"], {"uri": uri}, operation)


async def _templates_for(caller: Caller, uri: str) -> list[Json]:
    if uri == uri.strip() and uri.isprintable() and len(uri) <= 2000 and ".." not in unquote(uri):
        loose = unquote(uri).lower()
        if found := [each for each in await TEMPLATES.listed(caller) if _fits(each["uriTemplate"], loose)]:
            return found
    raise NotFound(f"This site has no resource {printable(uri)}.", "List the resources.")


def _fits(template: str, uri: str) -> bool:
    """A variable stands for any text. No regex is built, as the site wrote the template."""
    first, *others = re.split(r"\{[^{}]*\}", template[:500].lower(), maxsplit=20)
    position = len(first)
    for literal in others[:-1]:
        if (position := uri.find(literal, position)) < 0:
            return False
        position += len(literal)
    return uri.startswith(first) and (uri[position:].endswith(others[-1]) if others else uri == first)


def _loosely(uri: str) -> str:
    return re.split(r"[?#]", unquote(uri))[0].lower().strip("/ ")
