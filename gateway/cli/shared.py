"""Options, input and output that the commands share."""

import getpass
import logging
import sys
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

import orjson
import typer
import uvloop
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gateway.app import Gateway
from gateway.common.errors import SetupError
from gateway.common.jsonio import Json
from gateway.common.text import printable
from gateway.config import loading, values
from gateway.config.models import Config
from gateway.telemetry import logs
from gateway.wordpress.rest import Login

T = TypeVar("T")
DEFAULT_CONFIG = Path("config/sites.yaml")

ConfigOption = Annotated[Path, typer.Option("--config", envvar="LIT_GATEWAY_CONFIG", help="The config file.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON.")]
SiteOption = Annotated[str | None, typer.Option("--site", help="A site's id.")]


def with_gateway(config: Config, job: Callable[[Gateway], Awaitable[T]], create_keys: bool = False) -> T:
    """Runs a job on the store, beside any running server."""

    async def run() -> T:
        async with Gateway(config) as gateway:
            await gateway.store.open(create_keys=create_keys)
            return await job(gateway)

    logs.configure(logging.CRITICAL)
    return uvloop.run(run())


def load_despite_sites(path: Path) -> Config:
    """For commands that are needed in an emergency."""
    config, problem = loading.load_usable_part(path)
    for line in str(problem).splitlines() if problem else []:
        say(f"Ignored: {line}", error=True)
    return config


def seconds_of(option: str, text: str) -> float:
    try:
        return values.duration(text)
    except ValueError as error:
        raise SetupError(f"{option}: {error}") from None


def read_login(user: str) -> Login:
    """From stdin, so that the password is in no shell history or process list."""
    password = getpass.getpass("Application password: ") if sys.stdin.isatty() else sys.stdin.readline()
    if not password.strip() or not (password.strip() + user).isprintable():
        raise SetupError("Give the user's application password on stdin.")
    return Login(user, password.strip())


def print_json(value: Any) -> None:
    print(orjson.dumps(value, option=orjson.OPT_INDENT_2).decode())


def print_rows(rows: Sequence[Json], columns: Sequence[str], as_json: bool) -> None:
    if as_json:
        print_json(rows)
        return
    table = Table(box=None, pad_edge=False)
    for column in columns:
        table.add_column(column.replace("_", " ").upper(), overflow="fold")
    for row in rows:
        # Text objects, so that what a site or client wrote is never read as markup.
        table.add_row(*(Text(printable(cell_text(row[column]), 500)) for column in columns))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


def say(line: str, error: bool = False) -> None:
    print(printable(line, 2000), file=sys.stderr if error else sys.stdout, flush=True)


def cell_text(value: object) -> str:
    return ", ".join(value) if isinstance(value, list | tuple) else "" if value is None else str(value)
