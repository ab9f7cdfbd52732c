"""token"""

from dataclasses import replace
from typing import Annotated, Literal

import typer

from gateway.access.sign_in import GrantRequest, SignInRefused
from gateway.app import Gateway
from gateway.cli.shared import DEFAULT_CONFIG, ConfigOption, read_login, say, seconds_of, with_gateway
from gateway.common import clock
from gateway.common.errors import GatewayError, SetupError
from gateway.common.levels import Level
from gateway.config import loading
from gateway.config.models import CLI_CLIENT
from gateway.store import grants
from gateway.wordpress.rest import Login

REFUSALS = {
    "credentials": "The site refuses this login and application password.",
    "role": "This user's role is not in allowed_roles.",
    "blocked": "This user is in blocked_users.",
    "staff_account": "The gateway made this account for a staff member. It works at /staff/mcp only.",
    "staff_not_administrator": "This user is not an administrator of the site.",
    "cannot_create": "The site does not let the gateway create an application password of its own.",
}


def token(
    site: Annotated[str, typer.Argument(help="The site's id.")],
    user: Annotated[str, typer.Option(help="The WordPress login.")],
    ttl: Annotated[str, typer.Option(help="When the token and its grant end.")] = "1h",
    read_only: Annotated[bool, typer.Option("--read-only", help="Allow reads only.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    access: Annotated[
        Literal["full", "review", "drafts", "read"],
        typer.Option(help="The most that the token may do. The site's and the role's level still apply."),
    ] = "full",
) -> None:
    """Read an application password from stdin and print a bearer token."""
    loaded, lifetime = loading.load(config), seconds_of("--ttl", ttl)
    if site not in loaded.sites or not loaded.sites[site].enabled:
        raise SetupError(f"There is no enabled site {site}. `lit-gateway sites list` shows the ids.")
    if lifetime < 1:
        raise SetupError("--ttl: must be at least 1s")
    login, level = read_login(user), Level[access.upper()]
    try:
        print(with_gateway(loaded, lambda gateway: issue(gateway, site, login, lifetime, read_only, level)))
    except (SignInRefused, GatewayError) as error:
        say(REFUSALS[error.reason] if isinstance(error, SignInRefused) else error.message, error=True)
        raise typer.Exit(1) from None


async def issue(
    gateway: Gateway,
    site_id: str,
    login: Login,
    lifetime: float,
    read_only: bool = False,
    level: Level = Level.FULL,
) -> str:
    fleet = gateway.fleet
    site = fleet.enabled[site_id]
    level = Level.READ if read_only else level
    request = GrantRequest(fleet.hub.url, fleet.hub.connector(site), CLI_CLIENT, CLI_CLIENT, level)
    grant = await gateway.sign_in.with_pasted(site, login, request)
    await gateway.store.write(grants.add, replace(grant, redeemed=True, expires_at=clock.now() + lifetime))
    return gateway.tokens.issue(grant, lifetime, fleet.connectors(site))
