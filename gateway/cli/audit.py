"""audit"""

import csv
import sys
from collections.abc import AsyncIterator
from typing import Annotated

import orjson
import typer

from gateway.app import Gateway
from gateway.cli.options import (
    DEFAULT_CONFIG,
    ConfigOption,
    CsvOption,
    JsonOption,
    SinceOption,
    SiteOption,
    UntilOption,
    UserOption,
    moment,
)
from gateway.cli.output import cell_text, print_rows, say
from gateway.cli.running import load_despite_sites, with_gateway
from gateway.common import clock
from gateway.common.errors import SetupError
from gateway.common.jsonio import Json
from gateway.common.spreadsheet import inert
from gateway.common.text import printable
from gateway.ops import trail
from gateway.store.audit import Entry

Pages = AsyncIterator[list[Entry]]
_COLUMNS = ("time", "event", "site", "user", "client", "ability", "arguments", "outcome", "duration_ms")
_CSV_COLUMNS = (*_COLUMNS, "change", "grant", "session", "request_id")


def audit(
    site: SiteOption = None,
    user: UserOption = None,
    since: SinceOption = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help="Newest entries only. Default: 100, or all with --json or --csv."),
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
    until: UntilOption = None,
    as_csv: CsvOption = False,
    writes: Annotated[bool, typer.Option("--writes", help="Only calls that write, or tried to.")] = False,
) -> None:
    """Query the audit trail, oldest entry first."""
    if as_json and as_csv:
        raise SetupError("Choose one of --json and --csv.")
    start = moment("--since", since) if since else 0
    end = moment("--until", until) if until else None
    most = limit or (None if as_json or as_csv else 100)

    async def run(gateway: Gateway) -> None:
        pages = trail.pages(gateway.store, trail.Filter(site, user, start, end, writes), most)
        if as_json or as_csv:
            await (_print_json if as_json else _print_csv)(pages)
            return
        rows = [_row(entry) async for page in pages for entry in page]
        print_rows(rows, _COLUMNS, as_json=False)
        if len(rows) == most and not limit:
            say(f"These are the newest {most}. --limit shows more.", error=True)

    with_gateway(load_despite_sites(config), run)


async def _print_json(pages: Pages) -> None:
    opening = "["
    async for page in pages:
        listed = orjson.dumps([_row(entry) for entry in page], option=orjson.OPT_INDENT_2).decode()
        print(opening + listed.removeprefix("[").removesuffix("\n]"), end="")
        opening = ","
    print("[]" if opening == "[" else "\n]")


async def _print_csv(pages: Pages) -> None:
    writer = csv.writer(sys.stdout)
    writer.writerow(_CSV_COLUMNS)
    async for page in pages:
        for row in map(_row, page):
            writer.writerow(inert(printable(cell_text(row[column]), 5000)) for column in _CSV_COLUMNS)


def _row(entry: Entry) -> Json:
    return {
        "time": clock.iso(entry.at),
        "event": entry.event,
        "site": entry.site,
        "user": entry.login,
        "client": entry.client,
        "ability": entry.ability,
        "arguments": entry.arguments.split(",") if entry.arguments else [],
        "outcome": entry.outcome,
        "duration_ms": round(entry.duration_ms, 1),
        "change": entry.change,
        "writes": entry.writes,
        "grant": entry.grant_id,
        "session": entry.session,
        "request_id": entry.request_id,
    }
