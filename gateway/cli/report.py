"""report"""

from typing import Annotated

import typer

from gateway.app import Gateway
from gateway.cli.options import DEFAULT_CONFIG, ConfigOption, CsvOption, SiteArgument
from gateway.cli.output import say
from gateway.cli.running import load_despite_sites, with_gateway
from gateway.common.errors import SetupError
from gateway.pages.views import report_files
from gateway.pages.views.report import CAVEATS, Report, parse_month


def report(
    site: SiteArgument,
    month: Annotated[str | None, typer.Option(help="YYYY-MM. Default: this month.")] = None,
    as_csv: CsvOption = False,
    config: ConfigOption = DEFAULT_CONFIG,
) -> None:
    """Print what changed on a site in one month, as an HTML file for its owner."""
    try:
        wanted = parse_month(month)
    except ValueError as error:
        raise SetupError(f"--month: {error}") from None
    loaded = load_despite_sites(config)
    loaded.require_site(site)

    async def make(gateway: Gateway) -> Report:
        return await gateway.reports.make(gateway.fleet.configured[site], wanted)

    made = with_gateway(loaded, make)
    print(report_files.as_csv(made) if as_csv else report_files.as_html(made), end="")
    for caveat in sorted(made.caveats - {"running"}):
        say(CAVEATS[caveat], error=True)
