"""A site's resources, and the templates that lead to more."""

import re
from dataclasses import replace
from urllib.parse import unquote

from gateway.common.errors import NotFound
from gateway.common.jsonio import Json, dicts_in
from gateway.common.text import printable
from gateway.gate import results
from gateway.gate.call import Call
from gateway.gate.caller import Caller
from gateway.gate.listing import Listing
from gateway.policy.decision import Effect

RESOURCES = Listing("resources/list", "resources", "uri", Effect.READ)
TEMPLATES = Listing("resources/templates/list", "resourceTemplates", "uriTemplate", Effect.READ)


class ResourceCall(Call):
    async def run(self, caller: Caller) -> Json:
        result = await caller.client.rpc("resources/read", self.arguments)
        contents = (
            results.resource_contents(self.arguments | item) for item in dicts_in(result.get("contents"))
        )
        return {"contents": [item for item in contents if item]}


async def resolve(caller: Caller, uri: str) -> Call:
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
