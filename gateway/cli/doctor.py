"""doctor"""

import logging
from dataclasses import asdict
from functools import partial
from typing import Annotated

import typer
import uvloop
from rich.console import Console
from rich.progress import Progress

from gateway.access.fleet import Fleet
from gateway.cli.options import DEFAULT_CONFIG, ConfigOption, JsonOption, read_login
from gateway.cli.output import print_json, say
from gateway.common.errors import SetupError
from gateway.common.tasks import gather_past_slow
from gateway.config import loading
from gateway.config.models import Config
from gateway.ops import selfcheck
from gateway.ops.doctor import MOST_AT_ONCE, NEEDS_USER, Report, examine
from gateway.telemetry import logs
from gateway.wordpress.rest import Login
from gateway.wordpress.transport import new_session

_PROGRESS_EVERY = 100
_WORKING = 50


def doctor(
    sites: Annotated[list[str] | None, typer.Argument(help="Site ids. Default: all enabled sites.")] = None,
    user: Annotated[
        str | None, typer.Option(help="Also check as this user; reads the password from stdin.")
    ] = None,
    as_json: JsonOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Test sites and the public URL live."""
    loaded = loading.load(config)
    chosen = list(dict.fromkeys(sites or (name for name, site in loaded.sites.items() if site.enabled)))
    for name in chosen:
        loaded.require_site(name)
    if user and len(chosen) != 1:
        raise SetupError("--user needs exactly one site: a password must not be sent to other sites.")
    reports = examine_sites(loaded, chosen, read_login(user) if user else None, issuers=True)
    if as_json:
        print_json([asdict(report) for report in reports])
    else:
        for report in sorted(reports, key=lambda report: (report.bars_sign_in, bool(report.findings))):
            print_report(report)
        if any(NEEDS_USER in report.skipped for report in reports):
            say(f"Not checked on any site: {NEEDS_USER}")
    raise typer.Exit(1 if any(report.needs_fix for report in reports) else 0)


def examine_sites(
    config: Config, chosen: list[str], login: Login | None = None, issuers: bool = False
) -> list[Report]:
    async def run(progress: Progress) -> list[Report]:
        async with new_session() as http:
            fleet = Fleet(config, http)
            bar = progress.add_task("Checking sites", total=len(chosen))

            async def one(name: str) -> Report:
                report = await examine(fleet, fleet.configured[name], login)
                progress.advance(bar)
                done = int(progress.tasks[0].completed)
                if progress.disable and done % _PROGRESS_EVERY == 0:
                    say(f"Checked {done} of {len(chosen)} sites.", error=True)
                return report

            origins = [fleet.hub, *(issuer for issuer, site in fleet.sidecars.values() if site.id in chosen)]
            checks = [partial(selfcheck.examine_issuer, config, issuer) for issuer in origins if issuers]
            return await gather_past_slow(
                [*(partial(one, name) for name in chosen), *checks], _WORKING, MOST_AT_ONCE
            )

    logs.configure(logging.CRITICAL)
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        return uvloop.run(run(progress))


def print_report(report: Report) -> None:
    facts = "; ".join(
        f"{key} {', '.join(v) if isinstance(v, list) else v}" for key, v in report.facts.items()
    )
    verdict = "PROBLEM" if report.findings else "no findings"
    if report.findings and not report.bars_sign_in:
        verdict = "minor findings"
    say(f"{report.site}: {verdict}" + (f" ({facts})" if facts else ""))
    for finding in report.findings:
        say(f"  {finding.code}: {finding.cause}")
        say(f"    Fix: {finding.fix}")
    for skipped in report.skipped:
        if skipped != NEEDS_USER:
            say(f"  Not checked: {skipped}")
