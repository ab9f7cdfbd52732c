"""token"""

from typing import Annotated

import typer

from gateway.app import Gateway
from gateway.cli.options import (
    DEFAULT_CONFIG,
    AccessOption,
    ConfigOption,
    SiteArgument,
    TtlOption,
    read_login,
    token_lifetime,
)
from gateway.cli.running import refusals_explained, with_gateway
from gateway.common.levels import Level
from gateway.config import loading


def token(
    site: SiteArgument,
    user: Annotated[str, typer.Option(help="The WordPress login.")],
    ttl: TtlOption = "1h",
    read_only: Annotated[bool, typer.Option("--read-only", help="The same as --access read.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    access: AccessOption = "full",
) -> None:
    """Read an application password from stdin and print a bearer token."""
    loaded, lifetime = loading.load(config), token_lifetime(ttl)
    loaded.require_site(site, enabled=True)
    login, level = read_login(user), Level.READ if read_only else Level[access.upper()]

    async def issue(gateway: Gateway) -> str:
        return await gateway.script_tokens.issue(gateway.fleet.enabled[site], login, lifetime, level)

    with refusals_explained():
        print(with_gateway(loaded, issue))
