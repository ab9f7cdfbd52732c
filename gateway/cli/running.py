"""Running a command's work on a gateway of its own, beside any that is serving."""

import contextlib
import logging
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path
from typing import TypeVar

import typer
import uvloop

from gateway.access.sign_in import SignInRefused
from gateway.app import Gateway
from gateway.cli.output import say
from gateway.common.errors import GatewayError
from gateway.config import loading
from gateway.config.models import Config
from gateway.telemetry import logs
from gateway.wordpress.failures import SiteError

T = TypeVar("T")
_REFUSALS = {
    "credentials": "The site refuses this login and application password.",
    "role": "This user's role is not in allowed_roles.",
    "blocked": "This user is in blocked_users.",
    "staff_account": "The gateway made this account for a staff member. It works at /staff/mcp only.",
    "staff_not_administrator": "This user is not an administrator of the site.",
    "cannot_create": "The site does not let the gateway create an application password of its own.",
}


def with_gateway(config: Config, job: Callable[[Gateway], Awaitable[T]], create_keys: bool = False) -> T:
    async def run() -> T:
        async with Gateway(config) as gateway:
            await gateway.store.open(create_keys=create_keys)
            return await job(gateway)

    logs.configure(logging.CRITICAL)
    return uvloop.run(run())


def load_despite_sites(path: Path) -> Config:
    """Loads the config without its mistaken sites, for commands that are needed in an emergency."""
    config, problem = loading.load_usable_part(path)
    for line in str(problem).splitlines() if problem else []:
        say(f"Ignored: {line}", error=True)
    return config


@contextlib.contextmanager
def refusals_explained() -> Iterator[None]:
    """Ends the command with status 1 if the site or the config refuses a sign-in."""
    try:
        yield
    except (SignInRefused, GatewayError) as error:
        say(_REFUSALS[error.reason] if isinstance(error, SignInRefused) else error.message, error=True)
        if isinstance(error, SiteError):
            say(error.fix, error=True)
        raise typer.Exit(1) from None
