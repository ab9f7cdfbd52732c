"""check"""

from gateway.cli.shared import DEFAULT_CONFIG, ConfigOption, say
from gateway.common.errors import SetupError
from gateway.common.text import printable
from gateway.common.wording import count
from gateway.config import loading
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
