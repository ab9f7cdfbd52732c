"""Which names a site's policy admits."""

import fnmatch
import functools
import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from gateway.access.levels import denied_to, level_of
from gateway.common.levels import Level
from gateway.config.models import AbilityRules, SiteConfig

T = TypeVar("T")
_LONGEST_CACHED = 256
_OPERATORS_CHOICE = "The gateway's operator decides that."
_USERS_CHOICE = "The user can reconnect with wider access."


def _normalize(name: str) -> str:
    return name.strip().lower().replace("/", "-")


def _glob(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(_normalize(pattern)) for pattern in patterns) or "(?!)")


def _cached(judge: Callable[..., T]) -> Callable[..., T]:
    """Sites choose the names, so keeping long ones would let a site fill the memory."""
    cached = functools.lru_cache(maxsize=1024)(judge)
    return lambda *names: (cached if sum(map(len, names)) <= _LONGEST_CACHED else judge)(*names)


class Policy:
    def __init__(
        self, rules: AbilityRules, level: Level, remedy: str = "", drafts_wait: bool = False
    ) -> None:
        self.level = level
        self.remedy = remedy  # Who can widen the level.
        self.drafts_wait = drafts_wait
        self.read_only = level is Level.READ
        self.may_ask_for_any_write = level >= Level.REVIEW
        self.max_direct = rules.max_direct
        self._allow = _glob(rules.allow).match
        self._deny = _glob(rules.deny).match
        self.allows = _cached(self._allows)
        self.direct_rank = _cached(self._direct_rank)
        self._direct = [_glob([pattern]).match for pattern in rules.direct] if rules.max_direct else []

    def _allows(self, *names: str) -> bool:
        """Judges one thing that goes by several names. A denial of any of them wins."""
        return not self.denies(*names) and any(self._allow(_normalize(name)) for name in names)

    def denies(self, *names: str) -> bool:
        return any(self._deny(_normalize(name)) for name in names)

    def _direct_rank(self, name: str) -> int | None:
        spelling = _normalize(name)
        return next((rank for rank, matches in enumerate(self._direct) if matches(spelling)), None)


def policy_for(config: SiteConfig, roles: Sequence[str], granted: Level) -> Policy:
    """`granted` is the level that the person chose when they connected."""
    permitted = level_of(config, roles) or Level.READ
    remedy = _USERS_CHOICE if granted < permitted else _OPERATORS_CHOICE
    return _policy(config.abilities, denied_to(config, roles), min(permitted, granted), remedy)


@functools.lru_cache(maxsize=4096)
def _policy(rules: AbilityRules, also_denied: tuple[str, ...], level: Level, remedy: str) -> Policy:
    return Policy(rules.model_copy(update={"deny": rules.deny + also_denied}), level, remedy)
