"""companion"""

from pathlib import Path
from typing import Annotated

import typer

from gateway.cli.output import say
from gateway.common.errors import SetupError
from gateway.ops import companion_zip


def companion(file: Annotated[Path, typer.Argument(help="Such as lit-companion.zip.")]) -> None:
    """Write the zip of the optional WordPress plugin."""
    try:
        file.write_bytes(companion_zip.build())
    except OSError as error:
        raise SetupError(f"{file}: {error.strerror}") from None
    say(f"Wrote {file}. Upload it in wp-admin, under Plugins > Add Plugin, and activate it.")
