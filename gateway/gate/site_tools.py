"""A tool of the site's own MCP server."""

from dataclasses import dataclass

from gateway.common.jsonio import Json
from gateway.gate import results
from gateway.gate.arguments import as_meant, without_unset
from gateway.gate.call import Call
from gateway.gate.caller import Caller
from gateway.wordpress.adapter import RpcError


@dataclass(slots=True)
class SiteToolCall(Call):
    schema: Json

    def check(self) -> None:
        self.arguments = without_unset(as_meant(self.arguments, self.schema), self.schema)

    async def run(self, caller: Caller) -> Json:
        params = {"name": self.name, "arguments": self.arguments}
        try:
            return results.from_site(await caller.client.rpc("tools/call", params, effect=True))
        except RpcError as error:  # Hand-written servers report a tool's failure this way.
            return results.site_failure(error.message)
