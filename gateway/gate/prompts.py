"""A site's prompts."""

from gateway.common.errors import NotFound
from gateway.common.jsonio import Json, as_text, dicts_in
from gateway.common.text import printable
from gateway.gate import results
from gateway.gate.call import Call
from gateway.gate.caller import Caller
from gateway.gate.listing import Listing
from gateway.policy.decision import Effect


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


async def resolve(caller: Caller, name: str, arguments: Json) -> Call:
    for prompt in await PROMPTS.listed(caller):
        if prompt["name"] == name:
            return PromptCall(name, prompt.get("title") or name, arguments, PROMPTS.operation(prompt))
    raise NotFound(f"This site has no prompt {printable(name)}.", "List the prompts.")
