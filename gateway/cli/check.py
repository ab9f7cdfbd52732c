"""check"""

from collections.abc import Iterator

from yarl import URL

from gateway.access.levels import level_of
from gateway.access.staff import membership
from gateway.cli.options import DEFAULT_CONFIG, ConfigOption
from gateway.cli.output import say
from gateway.common import integrations
from gateway.common.errors import SetupError
from gateway.common.levels import Level
from gateway.common.network import is_loopback
from gateway.common.text import printable
from gateway.common.wording import count
from gateway.config import loading
from gateway.config.models import Config, SiteConfig
from gateway.tools import guides


def check(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Validate the config, the sites' guides and the installed integrations, offline."""
    loaded = loading.load(config)
    problems = {
        printable(problem, 600) for site in loaded.sites.values() for problem in guides.problems(site)
    }
    problems |= set(integrations.installed().problems)
    if problems:
        raise SetupError("\n".join(sorted(problems)))
    say(f"{config} is valid: {count(len(loaded.sites), 'site')}.")
    for warning in _staff_warnings(loaded):
        say(warning, error=True)
    if unreachable := [name for name, site in loaded.sites.items() if _out_of_reviewers_reach(loaded, site)]:
        say(
            f"Changes to {printable(', '.join(unreachable))} wait for review at public_url, {loaded.public_url}, "
            "which only this computer can reach. Set it to a public address for reviewers elsewhere.",
            error=True,
        )


def _out_of_reviewers_reach(config: Config, site: SiteConfig) -> bool:
    has_review = any(level_of(site, [role]) is Level.REVIEW for role in site.allowed_roles)
    return site.enabled and has_review and is_loopback(URL(config.public_url).host)


def _staff_warnings(config: Config) -> Iterator[str]:
    if config.staff is None:
        return
    sign_in = config.staff.sign_in
    if sign_in.site and not config.sites[sign_in.site].enabled:
        yield f"staff.sign_in: {sign_in.site} is not enabled, so no member can sign in."
    for pattern in dict.fromkeys(each for rules in config.staff.members for each in rules.sites):
        if not any(membership.selects([pattern], name, site) for name, site in config.sites.items()):
            yield f"staff.members: {pattern} selects no site."
    if is_loopback(URL(config.public_url).host):
        yield f"Members sign in and approve at {config.public_url}, which only this computer can reach."
