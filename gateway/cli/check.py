"""check"""

from yarl import URL

from gateway.access.levels import level_of
from gateway.cli.shared import DEFAULT_CONFIG, ConfigOption, say
from gateway.common.errors import SetupError
from gateway.common.levels import Level
from gateway.common.network import is_loopback
from gateway.common.text import printable
from gateway.common.wording import count
from gateway.config import loading
from gateway.config.models import Config, SiteConfig
from gateway.tools import guides


def check(config: ConfigOption = DEFAULT_CONFIG) -> None:
    """Validate the config and the sites' guides, offline."""
    loaded = loading.load(config)
    problems = {
        printable(problem, 600) for site in loaded.sites.values() for problem in guides.problems(site)
    }
    if problems:
        raise SetupError("\n".join(sorted(problems)))
    say(f"{config} is valid: {count(len(loaded.sites), 'site')}.")
    if unreachable := [name for name, site in loaded.sites.items() if _out_of_reviewers_reach(loaded, site)]:
        say(
            f"Changes to {printable(', '.join(unreachable))} wait for review at public_url, {loaded.public_url}, "
            "which only this computer can reach. Set it to a public address for reviewers elsewhere.",
            error=True,
        )


def _out_of_reviewers_reach(config: Config, site: SiteConfig) -> bool:
    has_review = any(level_of(site, [role]) is Level.REVIEW for role in site.allowed_roles)
    return site.enabled and has_review and is_loopback(URL(config.public_url).host)
