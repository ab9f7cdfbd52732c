"""The options and arguments that several commands take, and their reading."""

import getpass
import sys
from datetime import UTC
from pathlib import Path
from typing import Annotated, Literal

import typer

from gateway.common.errors import SetupError
from gateway.config import values
from gateway.wordpress.rest import Login

DEFAULT_CONFIG = Path("config/sites.yaml")
_MOMENT = "a date or time in UTC, such as 2026-03-31, or a span back from now, such as 7d"

ConfigOption = Annotated[Path, typer.Option("--config", envvar="LIT_GATEWAY_CONFIG", help="The config file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
SiteArgument = Annotated[str, typer.Argument(help="The site's id.")]
SiteOption = Annotated[str | None, typer.Option("--site", help="A site's id.")]
UserOption = Annotated[str | None, typer.Option("--user", help="A login or e-mail address.")]
SinceOption = Annotated[str | None, typer.Option("--since", help=f"From this moment on: {_MOMENT}.")]
UntilOption = Annotated[
    str | None,
    typer.Option("--until", help="Before this moment, written like --since. A date means its start."),
]
TtlOption = Annotated[str, typer.Option("--ttl", help="When the token and its grant end.")]
AccessOption = Annotated[
    Literal["full", "review", "drafts", "read"],
    typer.Option("--access", help="The most that the token may do. The levels in the config still apply."),
]


def moment(option: str, text: str) -> float:
    try:
        written = values.moment(text)
    except ValueError:
        raise SetupError(f"{option}: expected {_MOMENT} (at most 3650d)") from None
    return written.replace(tzinfo=written.tzinfo or UTC).timestamp()


def token_lifetime(ttl: str) -> float:
    try:
        seconds = values.duration(ttl)
    except ValueError as error:
        raise SetupError(f"--ttl: {error}") from None
    if seconds < 1:
        raise SetupError("--ttl: must be at least 1s")
    return seconds


def read_login(user: str) -> Login:
    """Reads the password from stdin, so that it is in no shell history or process list."""
    password = getpass.getpass("Application password: ") if sys.stdin.isatty() else sys.stdin.readline()
    if not password.strip() or not (password.strip() + user).isprintable():
        raise SetupError("Give the user's application password on stdin.")
    return Login(user, password.strip())
