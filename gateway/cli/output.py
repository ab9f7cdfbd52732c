"""Printing. What a site, client or user wrote never reaches the terminal as control codes or markup."""

import sys
from collections.abc import Sequence
from typing import Any

import orjson
from rich.console import Console
from rich.table import Table
from rich.text import Text

from gateway.common.jsonio import Json
from gateway.common.text import printable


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
        table.add_row(*(Text(printable(cell_text(row[column]), 500)) for column in columns))
    Console(width=None if sys.stdout.isatty() else 1000).print(table)


def say(line: str, error: bool = False) -> None:
    print(printable(line, 2000), file=sys.stderr if error else sys.stdout, flush=True)


def cell_text(value: object) -> str:
    return ", ".join(value) if isinstance(value, list | tuple) else "" if value is None else str(value)
