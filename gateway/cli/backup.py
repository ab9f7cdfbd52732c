"""backup, restore"""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.options import DEFAULT_CONFIG, ConfigOption
from gateway.cli.output import say
from gateway.cli.running import load_despite_sites
from gateway.store import backups, keys


def backup(
    file: Annotated[Path, typer.Argument(help="Where to write the copy.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Copy the SQLite database into one file. The gateway can keep running."""
    loaded = load_despite_sites(config)
    backups.back_up(loaded, file, force)
    say(f"Wrote {file}. It does not hold the keys: back up {keys.path_of(loaded)} separately.")


def restore(
    file: Annotated[Path, typer.Argument(help="A file that `backup` wrote.")],
    force: Annotated[bool, typer.Option("--force", help="Replace the database that is there.")] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Make a backup the SQLite database. The gateway must be stopped."""
    loaded = load_despite_sites(config)
    backups.restore(loaded, file, force)
    say(f"Restored {file}. Repeat any `staff remove` and `grants revoke` from after it was made.")
    if not (key_file := keys.path_of(loaded)).exists():
        say(f"The key file {key_file} is missing. Restore it before you start the gateway.", error=True)
