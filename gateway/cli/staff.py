"""staff list, token, remove and restore; sites enrol"""

from dataclasses import asdict
from typing import Annotated, Literal

import typer

from gateway.access.sign_in import SignInRefused
from gateway.app import Gateway
from gateway.cli.shared import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    load_despite_sites,
    print_json,
    print_rows,
    read_login,
    say,
    seconds_of,
    with_gateway,
)
from gateway.cli.token import REFUSALS
from gateway.common.errors import GatewayError, SetupError
from gateway.common.jsonio import Json
from gateway.common.levels import Level
from gateway.common.wording import count
from gateway.config import loading

app = typer.Typer(help="The members of the staff connector.", no_args_is_help=True)
UserArgument = Annotated[str, typer.Argument(help="As in `staff list`, or their verified e-mail address.")]


def enrol(
    site: Annotated[str, typer.Argument(help="The site's id.")],
    user: Annotated[str, typer.Option(help="An administrator's login.")],
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Let the gateway keep members' accounts on a site. Reads an application password from stdin."""
    loaded = loading.load(config)
    if site not in loaded.sites or not loaded.sites[site].enabled:
        raise SetupError(f"There is no enabled site {site}. `lit-gateway sites list` shows the ids.")
    login = read_login(user)

    async def run(gateway: Gateway) -> None:
        enrolments, served = gateway.staff.enrolments, gateway.fleet.enabled[site]
        await enrolments.enrol(served, await gateway.sign_in.with_pasted(served, login, enrolments.request()))

    try:
        with_gateway(loaded, run)
    except (SignInRefused, GatewayError) as error:
        say(REFUSALS[error.reason] if isinstance(error, SignInRefused) else error.message, error=True)
        raise typer.Exit(1) from None
    say(f"Enrolled {site}. The gateway has made a password of its own; the one given here can be revoked.")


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
    ttl: Annotated[str, typer.Option(help="When the token and its grant end.")] = "1h",
    access: Annotated[
        Literal["full", "review", "drafts", "read"],
        typer.Option(help="The most that the token may do. The member's and each site's level still apply."),
    ] = "full",
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Print a bearer token for /staff/mcp that acts as this member."""
    loaded, lifetime = loading.load(config), seconds_of("--ttl", ttl)
    if loaded.staff is None:
        raise SetupError("The config has no `staff` section.")
    if lifetime < 1:
        raise SetupError("--ttl: must be at least 1s")
    print(
        with_gateway(
            loaded, lambda gateway: gateway.staff.roster.token(user, lifetime, Level[access.upper()])
        )
    )


@app.command()
def remove(user: UserArgument, as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """End a member's grants, delete their passwords, and take the roles off the accounts made for them."""
    done = with_gateway(load_despite_sites(config), lambda gateway: gateway.staff.roster.remove(user))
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
            for line in [heading, *(f"  {line}" for line in lines)] if lines else []:
                say(line)
    raise typer.Exit(1 if done.pending else 0)


@app.command()
def restore(user: UserArgument, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Let a removed member sign in again. Their name is bound to whoever does so first."""
    member = with_gateway(loading.load(config), lambda gateway: gateway.staff.roster.restore(user))
    say(f"{member.name} may sign in if the config names them.")
