"""Which names a site's policy admits."""

import fnmatch
import functools
import re
from collections.abc import Iterable

from gateway.config.models import AbilityRules


def normalize(name: str) -> str:
    return name.strip().lower().replace("/", "-")


def glob(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(fnmatch.translate(normalize(pattern)) for pattern in patterns) or "(?!)")


class Policy:
    def __init__(self, rules: AbilityRules, read_only: bool) -> None:
        self.read_only = read_only
        self.max_direct = rules.max_direct
        self._allow = glob(rules.allow).match
        self._deny = glob(rules.deny).match
        self._direct = [glob([pattern]).match for pattern in rules.direct] if rules.max_direct else []

    def allows(self, *names: str) -> bool:
        """Judges one thing that goes by several names. A denial of any of them wins."""
        spellings = [normalize(name) for name in names]
        return not any(map(self._deny, spellings)) and any(map(self._allow, spellings))

    def permits(self, is_read: bool, *names: str) -> bool:
        return (is_read or not self.read_only) and self.allows(*names)

    def direct_rank(self, name: str) -> int | None:
        spelling = normalize(name)
        return next((rank for rank, matches in enumerate(self._direct) if matches(spelling)), None)


@functools.lru_cache(maxsize=4096)
def policy_for(rules: AbilityRules, read_only: bool) -> Policy:
    return Policy(rules, read_only)
