"""abilities list, abilities confirm"""

from typing import Annotated

import typer

from gateway.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption, SiteArgument, SiteOption
from gateway.cli.output import print_rows, say
from gateway.cli.running import with_gateway
from gateway.common.errors import SetupError
from gateway.config import loading

app = typer.Typer(help="Abilities that now describe themselves differently.", no_args_is_help=True)
_COLUMNS = ("site", "ability", "claims_read_only", "description", "earlier_description")


@app.command("list")
def list_abilities(
    site: SiteOption = None, as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG
) -> None:
    """List the abilities that wrote and now claim to be read-only, or whose description has changed."""
    loaded = loading.load(config)
    if site:
        loaded.require_site(site)
    rows = [
        {
            "site": each.site_id,
            "ability": each.name,
            "claims_read_only": each.is_doubted,
            "description": each.description,
            "earlier_description": each.accepted_description if each.is_reworded else None,
        }
        for each in with_gateway(loaded, lambda gateway: gateway.claims.unconfirmed(site))
        if each.site_id in loaded.sites
    ]
    print_rows(rows, _COLUMNS, as_json)


@app.command()
def confirm(
    site: SiteArgument,
    ability: Annotated[str, typer.Argument(help="Its name, as `abilities list` gives it.")],
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Accept what an ability now says of itself. If that is read-only, it no longer waits for review."""
    loaded = loading.load(config)
    loaded.require_site(site)
    confirmed = with_gateway(loaded, lambda gateway: gateway.claims.confirm(site, ability))
    if confirmed is None:
        raise SetupError(
            f"{ability} has nothing to confirm on {site}. `lit-gateway abilities list` shows what has."
        )
    if confirmed.is_doubted:
        say(f"{ability} now counts as read-only on {site}.")
    if confirmed.is_reworded:
        say(f"Accepted its description: {confirmed.description}")
