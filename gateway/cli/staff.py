"""staff list, token, remove and restore"""

from dataclasses import asdict
from typing import Annotated

import typer

from gateway.access.staff.roster import Removal
from gateway.app import Gateway
from gateway.cli.grants import tell_of_open_changes
from gateway.cli.options import (
    DEFAULT_CONFIG,
    AccessOption,
    ConfigOption,
    JsonOption,
    TtlOption,
    token_lifetime,
)
from gateway.cli.output import print_json, print_rows, say
from gateway.cli.running import load_despite_sites, with_gateway
from gateway.common.errors import SetupError
from gateway.common.jsonio import Json
from gateway.common.levels import Level
from gateway.common.wording import count
from gateway.config import loading

app = typer.Typer(help="The members of the staff connector.", no_args_is_help=True)
UserArgument = Annotated[str, typer.Argument(help="As in `staff list`, or their verified e-mail address.")]


@app.command("list")
def list_members(as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """List the members with their WordPress accounts."""
    rows = with_gateway(load_despite_sites(config), lambda gateway: gateway.staff.roster.rows())
    if as_json:
        print_json(rows)
        return
    counted = [row | {"accounts": len(row["accounts"])} for row in rows]
    print_rows(counted, ("user", "email", "state", "sites", "connections", "accounts"), False)
    if accounts := [_account_row(row["user"], each) for row in rows for each in row["accounts"]]:
        print()
        print_rows(accounts, ("user", "site", "login", "role", "account", "problem"), False)


def _account_row(user: str, account: Json) -> Json:
    origin = "made by the gateway" if account["made"] else "their own"
    return account | {"user": user, "role": account["role"] or "none", "account": origin}


@app.command()
def token(
    user: UserArgument,
    ttl: TtlOption = "1h",
    access: AccessOption = "full",
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Print a bearer token for /staff/mcp that acts as this member."""
    loaded, lifetime = loading.load(config), token_lifetime(ttl)
    if loaded.staff is None:
        raise SetupError("The config has no `staff` section.")
    print(
        with_gateway(
            loaded, lambda gateway: gateway.staff.roster.token(user, lifetime, Level[access.upper()])
        )
    )


@app.command()
def remove(user: UserArgument, as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """End a member's grants, delete their passwords, and take the roles off the accounts made for them."""

    async def run(gateway: Gateway) -> Removal:
        await tell_of_open_changes(gateway, await gateway.staff.roster.grants_of(user))
        return await gateway.staff.roster.remove(user)

    done = with_gateway(load_despite_sites(config), run)
    if as_json:
        print_json(asdict(done))
    else:
        say(
            f"Removed {done.user}: ended {count(done.grants_ended, 'grant')}, shut {count(done.accounts_shut, 'account')}."
        )
        for heading, lines in (
            ("Not done yet. The running gateway keeps trying, and so does this command:", done.pending),
            ("Left to you:", done.by_hand),
        ):
            if lines:
                say(heading)
            for line in lines:
                say(f"  {line}")
    raise typer.Exit(1 if done.pending else 0)


@app.command()
def restore(user: UserArgument, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Let a removed member sign in again. Their name is bound to whoever does so first."""
    member = with_gateway(loading.load(config), lambda gateway: gateway.staff.roster.restore(user))
    say(f"{member.name} may sign in if the config names them.")
