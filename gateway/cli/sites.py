"""sites list, add, move, remove and enrol"""

from pathlib import Path
from typing import Annotated

import typer
import uvloop

from gateway.access.fleet import Fleet
from gateway.access.revocation import Undeleted
from gateway.app import Gateway
from gateway.cli.doctor import examine_sites, print_report
from gateway.cli.grants import tell_of_open_changes
from gateway.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption, SiteArgument, read_login
from gateway.cli.output import print_rows, say
from gateway.cli.running import refusals_explained, with_gateway
from gateway.common.errors import SetupError
from gateway.common.jsonio import Json
from gateway.common.wording import count
from gateway.config import editing, loading, site_list, values
from gateway.config.file import ConfigFile
from gateway.config.models import Config
from gateway.ops import adding
from gateway.wordpress.transport import new_session

app = typer.Typer(help="The sites and their connector URLs.", no_args_is_help=True)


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
    urls: Annotated[list[str] | None, typer.Argument(help="The sites' addresses.")] = None,
    roles: Annotated[list[str] | None, typer.Option(help="Allowed roles, separated by commas.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Add a site even if nobody could sign in to it now.")
    ] = False,
    config: ConfigOption = DEFAULT_CONFIG,
    listed: Annotated[
        Path | None,
        typer.Option(
            "--from", help="A file of addresses, or CSV with url and optionally id, name, tags, language."
        ),
    ] = None,
) -> None:
    """Probe sites and append them to the config, keeping its comments."""
    if not urls and not listed:
        raise SetupError("Give the sites' addresses, or a file with --from.")
    file = ConfigFile(config)
    rows = [site_list.Row("Argument", {"url": editing.clean_url(url)}) for url in urls or []]
    rows += site_list.read(listed) if listed else []
    plan = adding.plan(rows, file.config.sites, values.names(",".join(roles or []).lower()))
    for line in (*plan.known, *plan.refused):
        say(line)
    new, failed = plan.new, len(plan.refused)
    if new:
        file.require_writable()
    for report in examine_sites(file.parse(editing.with_sites(file.source, new)), list(new)) if new else []:
        if report.findings:
            print_report(report)
        if not force and report.bars_sign_in:
            say(f"{new.pop(report.site)['url']} was not added. --force adds it anyway.")
            failed += 1
        elif name := editing.as_written(report.facts.get("name", ""))[:70].strip():
            new[report.site].setdefault("name", name)
    for row in uvloop.run(_rows(file.save(editing.with_sites(file.source, new)))) if new else []:
        if row["id"] in new:
            say(f"Added {row['id']}: {row['connector']}")
    if len(rows) > 1:
        say(f"{count(len(new), 'site')} added, {len(plan.known):,} there already, {failed:,} not added.")
    raise typer.Exit(1 if failed else 0)


@app.command()
def move(
    site: SiteArgument,
    url: Annotated[str, typer.Argument(help="Its new address.")],
    force: Annotated[bool, typer.Option("--force", help="Move even if the check finds a problem.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Check and tell, but change nothing.")] = False,
    old_url: Annotated[
        str | None,
        typer.Option(help="Where the records are now, if `url` was edited by hand more than once."),
    ] = None,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Carry a site's grants, notes and history to a new address."""
    file, new = ConfigFile(config), editing.clean_url(url)
    entry = file.config.require_site(site)
    others = [name for name, each in file.config.sites.items() if each.url == new]
    if others and entry.url != new:
        raise SetupError(f"{new} is the address of {others[0]}.")
    source = file.source if entry.url == new else editing.with_url(file.source, site, new)
    moved = file.preview(source, site)

    async def tell(gateway: Gateway) -> str | None:
        old = editing.clean_url(old_url) if old_url else entry.url
        if old == new and not (old := await gateway.relocation.former_address(site, new) or ""):
            return None
        held = await gateway.relocation.passwords(site, old)
        say(f"From {old} to {new}. The gateway will send {count(len(held), 'application password')} there.")
        for each in held:
            say(f"  {each.login}: {each.name}" + (" (only to delete it)" if each.delete_at else ""))
        if entry.headers:
            say(f"It will also send the headers {', '.join(entry.headers)}.")
        return old

    if not (old := with_gateway(file.config, tell)):
        say(f"{site} is at {new} already.")
        return
    # The headers can hold a firewall's pass, and a dry run sends no credential.
    probed = moved.sites[site].model_copy(update={"headers": {}} if dry_run else {})
    (report,) = examine_sites(moved.model_copy(update={"sites": moved.sites | {site: probed}}), [site])
    print_report(report)
    if report.bars_sign_in and not force:
        say(f"{site} was not moved, and no password was sent. --force moves it anyway.")
        raise typer.Exit(1)
    if dry_run:
        say("Nothing was changed.")
        return

    async def carry(gateway: Gateway) -> tuple[int, list[Undeleted]]:
        # The store comes first: if this is interrupted, the same command finishes the move.
        await gateway.relocation.move(site, old, new)
        if source != file.source:
            file.save(source)
        connectors = gateway.fleet.connectors(gateway.fleet.configured[site])
        say(f"Moved {site}. Its connector is {connectors[0]}")
        return await gateway.relocation.end_unreachable(site, connectors)

    if source != file.source:
        file.require_writable()
    ended, undeleted = with_gateway(moved, carry)
    if ended:
        say(
            f"Ended {count(ended, 'grant')} of the sidecar's old connector. Those clients need the new address."
        )
    if entry.wordpress_url:
        say(f"`wordpress_url` is still {entry.wordpress_url}. Change it if that has moved too.")
    _print_undeleted(undeleted, "The gateway keeps trying to delete these passwords:")
    raise typer.Exit(1 if undeleted else 0)


@app.command()
def remove(
    site: SiteArgument,
    force: Annotated[
        bool, typer.Option("--force", help="Drop the entry even if passwords are left, or it has a sidecar.")
    ] = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """End a site's grants, delete their passwords, and drop its entry."""
    file = ConfigFile(config)
    entry = file.config.require_site(site)
    if entry.sidecar and not force:
        raise SetupError(
            f"Visitors reach {entry.url} through the gateway. Point its proxy at WordPress, then use --force."
        )
    source = editing.without_site(file.source, site)
    file.preview(source, site)
    file.require_writable()

    async def run(gateway: Gateway) -> list[Undeleted]:
        await tell_of_open_changes(gateway, await gateway.revocation.find(site))
        ended, undeleted = await gateway.relocation.end_all(site, force)
        say(f"Ended {count(ended, 'grant')}.")
        if undeleted and not force:
            _print_undeleted(
                undeleted, f"{site} stays in the config, so that these passwords can be deleted:"
            )
            say("Run this again when the site answers. --force drops the entry and leaves them on the site.")
            return undeleted
        file.save(source)
        if await gateway.revocation.find(site):  # Someone signed in meanwhile.
            _, undeleted = await gateway.relocation.end_all(site, force=True)
        _print_undeleted(undeleted, "Revoke these passwords in WordPress, under Users > Profile:")
        await gateway.relocation.forget_undeleted(site)
        say(f"Removed {site}. Its history is kept for `audit_retention`.")
        return undeleted

    raise typer.Exit(1 if with_gateway(file.config, run) else 0)


@app.command()
def enrol(
    site: SiteArgument,
    user: Annotated[str, typer.Option(help="An administrator's login.")],
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Let the gateway keep members' accounts on a site. Reads an application password from stdin."""
    loaded = loading.load(config)
    loaded.require_site(site, enabled=True)
    login = read_login(user)

    async def run(gateway: Gateway) -> None:
        enrolments, served = gateway.staff.enrolments, gateway.fleet.enabled[site]
        await enrolments.enrol(served, await gateway.sign_in.with_pasted(served, login, enrolments.request()))

    with refusals_explained():
        with_gateway(loaded, run)
    say(f"Enrolled {site}. The gateway has made a password of its own; the one given here can be revoked.")


def _print_undeleted(undeleted: list[Undeleted], heading: str) -> None:
    if undeleted:
        say(heading)
        print_rows([each._asdict() for each in undeleted], ("user", "password", "problem"), as_json=False)


async def _rows(config: Config) -> list[Json]:
    async with new_session() as http:
        fleet = Fleet(config, http)
        return [
            {
                "id": site.id,
                "name": site.name,
                "url": site.url,
                "connector": fleet.connectors(site)[0],
                "allowed_roles": site.config.allowed_roles,
                "enabled": site.config.enabled,
                "tags": site.config.tags,
            }
            for site in fleet.configured.values()
        ]
