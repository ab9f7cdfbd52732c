"""A site's resources and prompts, as far as policy admits them."""

import re
from collections.abc import Awaitable
from dataclasses import dataclass
from urllib.parse import unquote

from gateway.common.errors import NotFound
from gateway.common.jsonio import Json, as_text, dicts_in
from gateway.common.text import printable
from gateway.gate import results
from gateway.gate.action import Action
from gateway.gate.caller import Caller
from gateway.wordpress.failures import SiteError


@dataclass(frozen=True)
class Kind:
    method: str
    key: str
    address: str
    is_read: bool

    async def listed(self, caller: Caller) -> list[Json]:
        return await caller.client.cached(self.method, lambda _: self._load(caller))

    async def visible(self, caller: Caller) -> Json:
        permits = caller.policy.permits
        items = await self.listed(caller)
        return {self.key: [item for item in items if permits(self.is_read, item["name"], item[self.address])]}

    async def _load(self, caller: Caller) -> list[Json]:
        try:
            items = await caller.client.session.adapter.list_all(
                caller.client.renewed().rest, self.method, self.key
            )
        except SiteError as error:
            if error.cause != "adapter_missing":
                raise
            return []
        return [self._clean(item) for item in items if as_text(item.get(self.address))]

    def _clean(self, item: Json) -> Json:
        cleaned = {"name": item[self.address]}
        cleaned |= results.texts_named(item, self.address, "name", "title", "description", "mimeType")
        if self is PROMPTS:
            cleaned["arguments"] = [
                results.texts_named(argument, "name", "description")
                | {"required": argument.get("required") is True}
                for argument in dicts_in(item.get("arguments"))
                if as_text(argument.get("name"))
            ]
        return cleaned


RESOURCES = Kind("resources/list", "resources", "uri", is_read=True)
TEMPLATES = Kind("resources/templates/list", "resourceTemplates", "uriTemplate", is_read=True)
# A prompt is an ability that runs on the site, and MCP has no annotation that calls it read-only.
PROMPTS = Kind("prompts/list", "prompts", "name", is_read=False)
KINDS = {kind.method: kind for kind in (RESOURCES, TEMPLATES, PROMPTS)}


async def read_resource(caller: Caller, uri: str) -> Action:
    resources = await RESOURCES.listed(caller)
    if listed := next((item for item in resources if item["uri"] == uri), None):
        caller.require(True, listed["name"], uri)
    else:
        templates = await _templates_for(caller, uri)
        listed = templates[0]
        for template in templates:  # Any of them may be the one that the site picks.
            caller.require(True, template["name"], template["uriTemplate"])
        if caller.policy.denies(uri, unquote(uri)):  # The caller wrote it, so it can bar but never allow.
            caller.require(True, uri, unquote(uri))
        # A template must not lead to a barred resource under another spelling.
        for item in resources:
            if _loosely(item["uri"]) == _loosely(uri):
                caller.require(True, item["name"], item["uri"])

    async def run() -> Json:
        result = await _forward(caller, "resources/read", {"uri": uri})
        contents = (
            results.resource_contents({"uri": uri} | item) for item in dicts_in(result.get("contents"))
        )
        return {"contents": [item for item in contents if item]}

    return Action(listed["name"], False, run)


async def get_prompt(caller: Caller, name: str, arguments: Json) -> Action:
    if not any(item["name"] == name for item in await PROMPTS.listed(caller)):
        raise NotFound(f"This site has no prompt {printable(name)}.", "List the prompts.")
    caller.require(PROMPTS.is_read, name)

    async def run() -> Json:
        return results.prompt(await _forward(caller, "prompts/get", {"name": name, "arguments": arguments}))

    return Action(name, True, run)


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


def _forward(caller: Caller, method: str, params: Json) -> Awaitable[Json]:
    return caller.client.session.adapter.request(caller.visit, method, params, effect=method == "prompts/get")
