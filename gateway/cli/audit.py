"""audit"""

from datetime import UTC, datetime
from typing import Annotated

import typer

from gateway.cli.shared import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    SiteOption,
    print_rows,
    seconds_of,
    with_gateway,
)
from gateway.common import clock
from gateway.common.jsonio import Json
from gateway.config import loading
from gateway.store import audit as trail

_COLUMNS = ("time", "event", "site", "user", "client", "ability", "arguments", "outcome", "duration_ms")


def audit(
    site: SiteOption = None,
    user: Annotated[str | None, typer.Option(help="A login.")] = None,
    since: Annotated[
        str | None, typer.Option(help="A duration such as 2h, or a date or time in UTC.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="Newest entries only. Default: 100, or all with --json.")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Query the audit trail, oldest entry first."""
    start = _moment(since) if since else 0
    most = limit or (None if as_json else 100)
    entries = with_gateway(
        loading.load(config), lambda gateway: gateway.store.read(trail.find, most, site, user, start)
    )
    print_rows([_row(entry) for entry in reversed(entries)], _COLUMNS, as_json)
    if len(entries) == most and not limit:
        typer.echo(f"These are the newest {most}. --limit shows more.", err=True)


def _moment(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return clock.now() - seconds_of("--since", text)
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _row(entry: trail.Entry) -> Json:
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
        "grant": entry.grant_id,
        "session": entry.session,
        "request_id": entry.request_id,
    }
