"""demo"""

import contextlib
import logging
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Any

import typer
import uvloop

from gateway.app import Gateway
from gateway.changes.change import NeedsApproval
from gateway.cli import serve
from gateway.cli.options import DEFAULT_CONFIG, ConfigOption
from gateway.common.levels import Level
from gateway.config import loading
from gateway.config.document import Document
from gateway.config.models import Config
from gateway.demo import examples
from gateway.demo.server import running
from gateway.demo.site import LOGIN_PASSWORD, StandIn
from gateway.gate.call import Request
from gateway.telemetry import logs
from gateway.wordpress.rest import Login

_Call = Callable[..., Awaitable[Any]]
_WELCOME = """
Both sites are stand-ins built into this demo, not real WordPress. Nothing is kept when it stops.

Approve a change: an editor's assistant asks to keep the bakery open longer on Saturdays.
  {review_url}
Log in as admin, with the password "{password}".

Read this month's report for the bakery's owner. What you approve appears in it too.
  {report_url}

Try a client: give it a connector URL from above, for example
  claude mcp add --transport http bakery {connector}
Log in as admin or editor, with the password "{password}". The user subscriber is refused.
Then ask it to change the bakery's opening hours, and to undo that.

Or call a tool yourself:
  curl {connector} -H 'Content-Type: application/json' \\
    -H 'Authorization: Bearer {token}' \\
    -d '{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"name":"lit-site-status"}}}}'

The bakery's pages: {site}/    The page for its users: {public}/sites/bakery
Ctrl-C stops the demo.
"""


def demo(
    port: Annotated[
        int, typer.Option(min=1, max=65534, help="The gateway's port; the console takes the next.")
    ] = 8080,
    config: ConfigOption = DEFAULT_CONFIG,  # It is unused, and lets a wrapper pass it to any command.
) -> None:
    """Run the gateway in front of two built-in stand-in sites. It reads no config file."""
    logs.configure(logging.WARNING)  # Setting the scene would log sign-ins and a call that has to wait.
    with tempfile.TemporaryDirectory() as folder:
        uvloop.run(_run(port, Path(folder)))


async def _run(port: int, folder: Path) -> None:
    async with contextlib.AsyncExitStack() as stack:
        bakery, choir = [
            await stack.enter_async_context(running(site)) for site in (examples.bakery(), examples.choir())
        ]
        config = _config(port, folder, bakery, choir)
        async with Gateway(config) as gateway:
            await gateway.store.open()
            admin = Login("admin", bakery.add_password("admin").secret)
            bearer = await gateway.script_tokens.issue(gateway.fleet.enabled["bakery"], admin, 86400)
            await _publish_the_specials(await _client(gateway, bakery, "admin", Level.FULL))
            review_url = await _ask_for_a_change(await _client(gateway, bakery, "editor", Level.REVIEW))
        logs.configure()
        connector = f"{config.public_url}/sites/bakery/mcp"
        values = {"connector": connector, "token": bearer, "site": bakery.url, "public": config.public_url}
        values |= {"review_url": review_url, "report_url": f"http://127.0.0.1:{port + 1}/sites/bakery/report"}
        await serve.run_until_stopped(config, None, _WELCOME.format(password=LOGIN_PASSWORD, **values))


async def _client(gateway: Gateway, bakery: StandIn, user: str, level: Level) -> _Call:
    site, login = gateway.fleet.enabled["bakery"], Login(user, bakery.add_password(user).secret)
    bearer = await gateway.script_tokens.issue(site, login, site.config.review_ttl, level)
    grant = await gateway.grants.authenticate(bearer, gateway.fleet.hub.connector(site), site)

    async def call(tool: str, **arguments: Any) -> Any:
        result = await gateway.gate.call(
            gateway.gate.caller(grant, site, ""), Request("tools/call", tool, arguments)
        )
        return result["structuredContent"]

    return call


async def _page(call: _Call, query: str) -> dict[str, Any]:
    """The arguments that name it in a write."""
    found = (await call("lit-content-search", query=query))["items"][0]
    page = await call("lit-content-get", type="page", id=found["id"])
    return {key: page[key] for key in ("type", "id", "rev")}


async def _publish_the_specials(call: _Call) -> None:
    """Makes two changes, so that the report has something to tell."""
    reason = "The holiday specials go on sale, a month earlier this year."
    earlier = [{"old": "November", "new": "October"}]
    await call("lit-content-update", **await _page(call, "specials"), replace=earlier, reason=reason)
    await call("lit-content-set-status", **await _page(call, "specials"), status="publish", reason=reason)


async def _ask_for_a_change(call: _Call) -> str:
    """Returns the link that a client gets whose level is `review`."""
    try:
        await call(
            "lit-content-update",
            **await _page(call, "hours"),
            replace=[{"old": "13:00", "new": "14:00"}],
            reason="The bakery now stays open an hour longer on Saturdays.",
        )
    except NeedsApproval as waiting:
        return waiting.review_url
    raise RuntimeError("The demo's change did not wait for approval.")


def _config(port: int, folder: Path, bakery: StandIn, choir: StandIn) -> Config:
    written = {
        "listen": f"127.0.0.1:{port}",
        "admin_listen": f"127.0.0.1:{port + 1}",
        "agency": {"name": "Demo Agency"},
        "defaults": {"allowed_roles": ["administrator", "editor"], "notes": True},
        "sites": {
            "bakery": {"url": bakery.url, "name": bakery.name},
            "choir": {"url": choir.url, "name": choir.name, "language": "de"},
        },
    }
    return loading.validate(Document(written), folder / "sites.yaml")
