"""Which names a site's policy admits."""

import fnmatch
import functools
import re
from collections.abc import Collection, Iterable, Sequence
from typing import TypeVar

from gateway.access.levels import denied_to, level_of
from gateway.common.levels import Level
from gateway.config.models import AbilityRules, SiteConfig

K = TypeVar("K")
T = TypeVar("T")
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 256, 2048
_MOST_SLASHES = 10
_OPERATORS_CHOICE = "The gateway's operator decides that."
_USERS_CHOICE = "The user can reconnect with wider access."


def _normalize(name: str) -> str:
    return name.strip().lower().replace("/", "-")


def _one_slash_kept(name: str) -> list[str]:
    """The normal spelling, once for each slash, with that slash left in place."""
    parts = name.strip().lower().split("/", _MOST_SLASHES)
    return [f"{'-'.join(parts[:at])}/{'-'.join(parts[at:]).replace('/', '-')}" for at in range(1, len(parts))]


def _glob(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(pattern) for pattern in patterns) or "(?!)")


def _remember(answers: dict[K, T], key: K, answer: T, length: int) -> T:
    """Sites choose the names, so keeping long ones, or all of them, would let a site fill the memory."""
    if length <= _LONGEST_REMEMBERED:
        if len(answers) >= _MOST_REMEMBERED:
            answers.clear()
        answers[key] = answer
    return answer


class Policy:
    def __init__(
        self,
        rules: AbilityRules,
        level: Level,
        remedy: str = "",
        drafts_wait: bool = False,
        unattended: Collection[str] = (),
    ) -> None:
        self.level = level
        self.remedy = remedy  # Who can widen the level.
        self.drafts_wait = drafts_wait
        self.unattended = unattended  # The guarded rules that need no approval under `full`.
        self.read_only = level is Level.READ
        self.may_ask_for_any_write = level >= Level.REVIEW
        self.max_direct = rules.max_direct
        self._allow_by_name = {_normalize(each) for each in rules.allow}
        self._allow_exactly = _glob(_one_slash_kept(each)[0] for each in rules.allow if "/" in each).match
        self._allow_plain = _glob(_normalize(each) for each in rules.allow if "/" not in each).match
        self._deny = _glob(map(_normalize, rules.deny)).match
        self._allowed: dict[tuple[str, ...], bool] = {}
        self._ranks: dict[str, int | None] = {}
        self._direct = (
            [_glob([_normalize(pattern)]).match for pattern in rules.direct] if rules.max_direct else []
        )

    def allows(self, *names: str) -> bool:
        """Judges one thing that goes by several names. A denial of any of them wins."""
        if names in self._allowed:
            return self._allowed[names]
        return _remember(self._allowed, names, self._allows(names), sum(map(len, names)))

    def direct_rank(self, name: str) -> int | None:
        if name in self._ranks:
            return self._ranks[name]
        return _remember(self._ranks, name, self._direct_rank(name), len(name))

    def _allows(self, names: tuple[str, ...]) -> bool:
        if self.denies(*names):
            return False
        # Where the namespace is not known, a pattern with a slash counts only if it is the whole name.
        if "/" not in names[0] and any(_normalize(name) in self._allow_by_name for name in names):
            return True
        return any(map(self._is_allowed, names))

    def _is_allowed(self, name: str) -> bool:
        # A pattern's slash ends its namespace, so `shop/*` does not reach `shop-admin/refund`.
        return bool(self._allow_plain(_normalize(name))) or any(
            map(self._allow_exactly, _one_slash_kept(name))
        )

    def denies(self, *names: str) -> bool:
        return any(self._deny(_normalize(name)) for name in names)

    def _direct_rank(self, name: str) -> int | None:
        spelling = _normalize(name)
        return next((rank for rank, matches in enumerate(self._direct) if matches(spelling)), None)


def policy_for(config: SiteConfig, roles: Sequence[str], granted: Level) -> Policy:
    """`granted` is the level that the person chose when they connected."""
    permitted = level_of(config, roles) or Level.READ
    remedy = _USERS_CHOICE if granted < permitted else _OPERATORS_CHOICE
    return _policy(
        config.abilities, denied_to(config, roles), min(permitted, granted), remedy, False, config.unattended
    )


def member_policy(config: SiteConfig, roles: Sequence[str], own: Level, granted: Level) -> Policy:
    """`own` is the member's level. Under review their drafts wait too, also if they chose `drafts`."""
    site = Level.READ if config.read_only else config.access
    remedy = _USERS_CHOICE if granted < min(site, own) else _OPERATORS_CHOICE
    levels = (site, own, granted)
    return _policy(
        config.abilities,
        denied_to(config, roles),
        min(levels),
        remedy,
        Level.REVIEW in levels,
        config.unattended,
    )


@functools.lru_cache(maxsize=4096)
def _policy(
    rules: AbilityRules,
    also_denied: tuple[str, ...],
    level: Level,
    remedy: str,
    drafts_wait: bool,
    unattended: tuple[str, ...],
) -> Policy:
    return Policy(
        rules.model_copy(update={"deny": rules.deny + also_denied}), level, remedy, drafts_wait, unattended
    )
