"""The command line. Exit status: 0 fine, 1 a finding, 2 bad usage or config."""

import sys

import typer

from gateway import __version__
from gateway.cli import (
    abilities,
    audit,
    backup,
    changes,
    check,
    companion,
    demo,
    doctor,
    grants,
    init,
    keys,
    report,
    serve,
    sites,
    staff,
    token,
)
from gateway.common.errors import SetupError
from gateway.store.database import StoreUnavailable

# Typer's own tracebacks can show local variables, and with them passwords.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in (
    serve.serve,
    demo.demo,
    init.init,
    check.check,
    doctor.doctor,
    companion.companion,
    token.token,
    audit.audit,
    report.report,
    backup.backup,
    backup.restore,
):
    app.command()(command)
for name, group in (
    ("sites", sites.app),
    ("changes", changes.app),
    ("staff", staff.app),
    ("grants", grants.app),
    ("abilities", abilities.app),
    ("keys", keys.app),
):
    app.add_typer(group, name=name)


@app.callback(invoke_without_command=True)
def options(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    """An MCP gateway for WordPress sites."""
    if version:
        print(f"lit-gateway {__version__}")
        raise typer.Exit


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    try:
        app(prog_name="lit-gateway")
    except SetupError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except StoreUnavailable as error:
        print(f"{error.message} {error.reason}", file=sys.stderr)
        sys.exit(2)
