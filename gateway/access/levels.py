"""What a person's roles mean on a site. Nothing here does I/O."""

from collections.abc import Container, Iterable

from gateway.common.levels import Level
from gateway.config.models import SiteConfig


def level_of(config: SiteConfig, roles: Iterable[str]) -> Level | None:
    """The widest level among the allowed roles. None where no role is allowed."""
    levels = [_role_level(config, role) for role in map(str.lower, roles) if role in config.allowed_roles]
    return max(levels, default=None)


def denied_to(config: SiteConfig, roles: Iterable[str]) -> tuple[str, ...]:
    """The patterns that these roles add to the site's `deny`."""
    held = {role.lower() for role in roles}
    return tuple(
        each for role, rules in config.roles.items() if role in held for each in rules.abilities.deny
    )


def is_allowed(roles: Iterable[str], allowed: Container[str]) -> bool:
    for role in roles:  # noqa: SIM110 (every call passes here, and a generator costs more than the rest)
        if role.lower() in allowed:
            return True
    return False


def is_reviewer(config: SiteConfig, roles: Iterable[str]) -> bool:
    return is_allowed(roles, config.reviewers)


def _role_level(config: SiteConfig, role: str) -> Level:
    if config.read_only:
        return Level.READ
    rules = config.roles.get(role)
    return config.access if rules is None or rules.access is None else rules.access
