"""serve"""

import asyncio
import contextlib
import resource
import signal
import sys
from pathlib import Path
from typing import Annotated

import typer
import uvloop

from gateway.app import Gateway
from gateway.cli.options import DEFAULT_CONFIG, ConfigOption
from gateway.cli.output import say
from gateway.common import collector
from gateway.common.errors import SetupError
from gateway.common.tasks import SingleFlight
from gateway.config import editing, loading
from gateway.config.document import Document
from gateway.config.models import Config
from gateway.telemetry import logs, tracing

_OPEN_FILES = 10_240  # The most that macOS takes.


def serve(
    config: ConfigOption = DEFAULT_CONFIG,
    site: Annotated[str | None, typer.Option(help="Serve this one site, without a config file.")] = None,
    listen: Annotated[
        str | None, typer.Option(help="With --site: host:port. Default 127.0.0.1:8080.")
    ] = None,
    public_url: Annotated[str | None, typer.Option(help="With --site: the address that clients use.")] = None,
    roles: Annotated[
        str | None, typer.Option(help="With --site: allowed roles, separated by commas.")
    ] = None,
) -> None:
    """Run the gateway and print each connector URL."""
    if site is None and (listen or public_url or roles):
        raise SetupError(
            "--listen, --public-url and --roles go with --site. Otherwise set them in the config."
        )
    loaded = loading.load(config) if site is None else _single_site(site, listen, public_url, roles)
    logs.configure()
    _allow_open_files()
    with tracing.as_configured():
        uvloop.run(run_until_stopped(loaded, config if site is None else None))


async def run_until_stopped(config: Config, path: Path | None, welcome: str = "") -> None:
    stop, reloads = asyncio.Event(), SingleFlight()
    loop = asyncio.get_running_loop()
    for number in (signal.SIGINT, signal.SIGTERM):
        loop.add_signal_handler(number, stop.set)
    async with Gateway(config) as gateway:
        loop.add_signal_handler(signal.SIGHUP, lambda: reloads.start(object(), gateway.reload))
        async with gateway.serving(path):
            collector.run_less_often()
            # While a thread parses a long text, a small call waits for the interpreter at each of its steps.
            # A shorter interval keeps those waits short.
            sys.setswitchinterval(0.001)
            with contextlib.suppress(OSError):  # This may go to a log that cannot be written.
                _announce(gateway, config, welcome)
            await stop.wait()


def _announce(gateway: Gateway, config: Config, welcome: str) -> None:
    say(f"lit-gateway is listening on {config.listen}")
    for site in gateway.fleet.enabled.values():
        say(f"  {site.id}  {'  '.join(gateway.fleet.connectors(site))}")
    if config.staff:
        say(f"Staff: {gateway.fleet.hub.staff_connector}")
    if not config.sites:
        say("  No sites yet. Add one: lit-gateway sites add https://example.com")
    if config.admin_listen:
        say(f"Console: http://{config.admin_listen}/")
    print(welcome, end="", flush=True)


def _allow_open_files() -> None:
    """One call across 500 sites needs more sockets than the usual 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))


def _single_site(url: str, listen: str | None, public_url: str | None, roles: str | None) -> Config:
    clean = editing.clean_url(url)
    site = {"url": clean} | ({"allowed_roles": roles} if roles else {})
    given = {key: value for key, value in (("listen", listen), ("public_url", public_url)) if value}
    try:
        return loading.validate(
            Document({**given, "sites": {editing.id_for(clean, ()): site}}), Path("sites.yaml")
        )
    except loading.ConfigError as error:
        raise SetupError(
            "\n".join(f"{mistake.key}: {mistake.message}" for mistake in error.mistakes)
        ) from None
