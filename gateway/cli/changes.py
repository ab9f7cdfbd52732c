"""changes list, changes show"""

from typing import Annotated

import typer

from gateway.changes.history import Filter, Seen
from gateway.cli.options import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    SinceOption,
    SiteOption,
    UntilOption,
    moment,
)
from gateway.cli.output import print_json, print_rows, say
from gateway.cli.running import load_despite_sites, with_gateway
from gateway.common import clock
from gateway.common.errors import NotFound, SetupError
from gateway.common.jsonio import Json
from gateway.store.states import State

app = typer.Typer(no_args_is_help=True, help="What was changed on the sites.")
_LONGEST_DIFF = 20_000


@app.command("list")
def list_changes(
    config: ConfigOption = DEFAULT_CONFIG,
    site: SiteOption = None,
    user: Annotated[str | None, typer.Option(help="A login.")] = None,
    since: SinceOption = None,
    until: UntilOption = None,
    state: Annotated[str | None, typer.Option(help=", ".join(State))] = None,
    limit: Annotated[int, typer.Option(min=1, max=10_000, help="How many, newest first.")] = 100,
    as_json: JsonOption = False,
) -> None:
    """List changes, newest first."""
    if state not in (None, *State):
        raise SetupError(f"--state: must be one of {', '.join(State)}")
    start = moment("--since", since) if since else None
    end = moment("--until", until) if until else None
    wanted = Filter(
        [site] if site else None, login=user, states=[state] if state else (), since=start, until=end
    )
    found, total = with_gateway(
        load_despite_sites(config), lambda gateway: gateway.changes.history.list(None, wanted, limit)
    )
    rows = [_described(seen) | ({} if as_json else {"what": _what(seen)}) for seen in found]
    print_rows(rows, ("change", "created", "site", "user", "state", "what", "reason"), as_json)
    if total > len(rows):
        say(f"{total - len(rows)} older changes are left out. Raise --limit.", error=True)


@app.command()
def show(change: str, config: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False) -> None:
    """Show one change with its diffs."""
    try:
        seen = with_gateway(
            load_despite_sites(config), lambda gateway: gateway.changes.history.get(None, change)
        )
    except NotFound:
        raise SetupError("There is no such change. `changes list` shows their ids.") from None
    described = _described(seen)
    for item, each in zip(described["items"], seen.items, strict=True):
        item["diff"] = each.summary(_LONGEST_DIFF)
    if as_json:
        print_json(described)
        return
    for key, value in described.items():
        if value and key not in ("items", "warnings", "item_count"):
            say(f"{key.replace('_', ' '):<11}{value}")
    for warning in seen.warnings:
        say(f"{'warning':<11}{warning}")
    for item, each in zip(described["items"], seen.items, strict=True):
        print()
        say(f"{each.edit.label}  {item['state']}  {item['link']}")
        for line in item["diff"].splitlines():
            say(f"  {line}")


def _described(seen: Seen) -> Json:
    change = seen.change
    who = {"site": change.site_id, "user": change.login, "client": change.client, "tool": change.tool}
    more = {key: getattr(change, key) for key in ("reason", "undoes", "decided_by", "comment", "warnings")}
    times = {key: clock.iso(moment) for key in ("at", "until") if (moment := getattr(change, key))}
    items = [
        {key: getattr(each.edit, key) for key in ("type", "id", "title", "link", "state")}
        for each in seen.items
    ]
    head = {"change": change.id, "state": change.state, "created": clock.iso(change.created_at)}
    return head | times | who | more | {"items": items, "item_count": len(change.edits)}


def _what(seen: Seen) -> str:
    others = len(seen.change.edits) - 1
    return seen.items[-1].edit.label + (f" and {others} more" if others else "")
