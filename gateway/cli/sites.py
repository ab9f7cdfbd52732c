"""sites list, sites add"""

from pathlib import Path
from typing import Annotated

import typer
import uvloop

from gateway.access.fleet import Fleet
from gateway.cli.doctor import examine_sites, print_report
from gateway.cli.shared import DEFAULT_CONFIG, ConfigOption, JsonOption, print_rows, say
from gateway.common.errors import SetupError
from gateway.common.files import write_atomically
from gateway.common.jsonio import Json
from gateway.config import editing, loading, values
from gateway.config.models import Config
from gateway.wordpress.transport import new_pool

app = typer.Typer(help="The sites and their connector URLs.", no_args_is_help=True)
# With these, people can still sign in and use the content tools.
_HARMLESS = {"adapter_missing", "wrong_endpoint", "rest_locked"}


@app.command("list")
def list_sites(as_json: JsonOption = False, config: ConfigOption = DEFAULT_CONFIG) -> None:
    """List the sites with their connector URLs."""
    print_rows(
        uvloop.run(_rows(loading.load(config))),
        ("id", "url", "connector", "allowed_roles", "enabled"),
        as_json,
    )


@app.command()
def add(
    urls: Annotated[list[str], typer.Argument(help="The sites' addresses.")],
    roles: Annotated[list[str] | None, typer.Option(help="Allowed roles, separated by commas.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Add a site even if nobody could sign in to it now.")
    ] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Probe sites and append them to the config, keeping its comments."""
    source = loading.read_source(config)
    existing = loading.parse(source, config).sites
    allowed = {"allowed_roles": values.names(",".join(roles).lower())} if roles else {}
    new: dict[str, dict[str, object]] = {}
    for url in dict.fromkeys(map(editing.clean_url, urls)):
        if known := next((name for name, site in existing.items() if site.url == url), None):
            say(f"{url} is there already, as {known}.")
        else:
            new[editing.id_for(url, [*existing, *new])] = {"url": url, **allowed}
    if not new:
        return
    reports = examine_sites(loading.parse(editing.with_sites(source, new), config), list(new))
    for report in reports:
        if report.findings:
            print_report(report)
        if not force and {finding.code for finding in report.findings} - _HARMLESS:
            say(f"{new.pop(report.site)['url']} was not added. --force adds it anyway.")
        elif name := report.facts.get("name", "").strip():
            new[report.site]["name"] = name[:70]
    if new:
        for row in uvloop.run(_rows(_save(config, source, new))):
            if row["id"] in new:
                say(f"Added {row['id']}: {row['connector']}")
    raise typer.Exit(1 if len(new) < len(reports) else 0)


def _save(path: Path, source: str, new: dict[str, dict[str, object]]) -> Config:
    changed = editing.with_sites(source, new)
    config = loading.parse(changed, path)
    if loading.read_source(path) != source:
        raise SetupError(f"{path} was edited meanwhile, so nothing was added. Run the command again.")
    try:
        write_atomically(path, changed.encode())
    except OSError as error:
        raise SetupError(f"{path} cannot be written: {error.strerror}") from None
    return config


async def _rows(config: Config) -> list[Json]:
    async with new_pool() as pool:
        fleet = Fleet(config, pool)
        return [
            {
                "id": site.id,
                "name": site.name,
                "url": site.url,
                "connector": fleet.connectors(site)[0],
                "allowed_roles": site.config.allowed_roles,
                "enabled": site.config.enabled,
            }
            for site in fleet.configured.values()
        ]
