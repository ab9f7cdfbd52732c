"""grants list, grants revoke"""

from collections.abc import Sequence
from typing import Annotated

import typer

from gateway.access.revocation import missed
from gateway.app import Gateway
from gateway.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption, SiteOption, UserOption
from gateway.cli.output import print_json, print_rows, say
from gateway.cli.running import load_despite_sites, with_gateway
from gateway.common import clock, wording
from gateway.common.errors import SetupError
from gateway.common.jsonio import Json
from gateway.store.grants import StoredGrant

app = typer.Typer(help="Who is connected where.", no_args_is_help=True)
ClientOption = Annotated[str | None, typer.Option(help="A client's id or name.")]


@app.command("list")
def list_grants(
    site: SiteOption = None,
    user: UserOption = None,
    client: ClientOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """List grants."""

    async def rows(gateway: Gateway) -> list[Json]:
        found = await gateway.revocation.find(site, user, client)
        states = await gateway.people.states(found)
        return [_row(grant, states[grant.id]) for grant in found]

    columns = ("site", "user", "client", "access", "state", "created", "expires")
    print_rows(with_gateway(load_despite_sites(config), rows), columns, as_json)


@app.command()
def revoke(
    site: SiteOption = None,
    user: UserOption = None,
    client: ClientOption = None,
    pending: Annotated[
        bool, typer.Option("--pending", help="Also retry passwords that could not be deleted.")
    ] = False,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """End the matching grants and delete their passwords from the sites."""
    if not (site or user or client or pending):
        raise SetupError("Say which grants to end, with --site, --user or --client.")

    async def run(gateway: Gateway) -> tuple[int, list[Json]]:
        revocation = gateway.revocation
        ended = await revocation.find(site, user, client) if site or user or client else []
        await tell_of_open_changes(gateway, ended)
        left = await revocation.end(ended, "revoked_by_operator", retry=pending)
        for warning in missed(user, ended, await revocation.find(site, None, client)) if user else []:
            say(warning, error=True)
        return len(ended), [each._asdict() for each in left]

    count, undeleted = with_gateway(load_despite_sites(config), run)
    if as_json:
        print_json({"revoked": count, "undeleted": undeleted})
    else:
        say(f"Revoked {wording.count(count, 'grant')}.")
        if undeleted:
            say("These passwords could not be deleted yet. The gateway keeps trying:")
            print_rows(undeleted, ("site", "user", "password", "problem"), as_json=False)
    raise typer.Exit(1 if undeleted else 0)


async def tell_of_open_changes(gateway: Gateway, ending: Sequence[StoredGrant]) -> None:
    """Says which open changes will end with these grants, so it has to come before they are ended."""
    counts = await gateway.revocation.open_changes(ending)
    for grant in (each for each in ending if counts[each.id]):
        changes = wording.count(counts[grant.id], "open change")
        say(f"This also ends {changes} of {grant.login} through {grant.client_name}.", error=True)
    if counts:
        say(
            "What was to be undone at a set time now stands as due in the console and the portal.", error=True
        )


def _row(grant: StoredGrant, state: str) -> Json:
    return {
        "id": grant.id,
        "site": grant.site_id,
        "user": grant.login,
        "email": grant.email,
        "client": grant.client_name,
        "client_id": grant.client_id,
        "access": grant.access,
        "state": state,
        "created": clock.iso(grant.created_at),
        "expires": clock.iso(grant.expires_at),
    }
